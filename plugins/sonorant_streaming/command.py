"""`sonorant stream`: PCM on standard input, and a line of JSON for each result."""

import json
import os
import signal
import sys
import threading
import wave
from collections.abc import Iterator
from io import BufferedReader
from typing import Any, cast

from sonorant.asr.model import Model
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.options import Settings
from sonorant_streaming.stream import AudioStream

_CONVERT = "Convert it on the way, as in: ffmpeg -i FILE -f s16le -ac 1 -ar 16000 - | sonorant ..."
_COMPRESSED = (
    b"fLaC",
    b"OggS",
    b"NIST",
    b"FORM",
    b"RF64",
    b"ID3\x03",
    b"ID3\x04",
    b"\x1aE\xdf\xa3",
)


def stream_pcm(
    model: str,
    rate: int | None,
    grammar: str | None,
    add_words: str | None,
    pause: float | None,
    settings: Settings,
) -> int:
    """Print the results of standard input until it ends, and return the exit status."""
    if sys.stdin is None or sys.stdin.isatty():
        raise SonorantError(
            "Give the audio in a pipe, as in: arecord -f S16_LE -r 16000 | sonorant stream MODEL"
        )
    loaded = Model.given(model).with_settings(settings)
    if grammar is not None:
        loaded = loaded.with_grammar(grammar, add_words)
    elif add_words:
        raise SonorantError("--add-words pronounces the words of a grammar. Give --grammar too.")
    source = cast(BufferedReader, sys.stdin.buffer)
    rate = _rate_of(source, rate)
    rate = loaded.front_end.rate if rate is None else rate
    stream = cast(AudioStream, loaded.stream(rate, pause=pause))
    try:
        for record in _records(stream, _blocks(source, 2 * stream.features.block_samples)):
            print(json.dumps(record), flush=True)
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _rate_of(source: BufferedReader, requested: int | None) -> int | None:
    """Read a WAV header if one comes first, as recorders write by default. Return the rate."""
    start = source.peek(4)[:4]
    if start in _COMPRESSED:
        raise SonorantError(f"Standard input is an audio file, and not PCM. {_CONVERT}")
    if start != b"RIFF":
        return requested
    try:
        with wave.open(source) as header:
            channels, width, rate = header.getparams()[:3]
    except (wave.Error, EOFError, RuntimeError) as error:
        raise SonorantError(f"The WAV on standard input is not 16-bit PCM. {_CONVERT}") from error
    if (channels, width) != (1, 2):
        raise SonorantError(f"The WAV on standard input is not 16-bit mono. {_CONVERT}")
    if requested not in (None, rate):
        raise SonorantError(f"The WAV on standard input is at {rate} Hz. Leave --rate out.")
    return rate


def _blocks(source: BufferedReader, size: int) -> Iterator[bytes]:
    """Yield `size` bytes at a time. A first Ctrl-C ends the audio, so its last words are kept."""
    stopped = threading.Event()

    def stop(*_: object) -> None:
        stopped.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        while not stopped.is_set() and (block := source.read(size)):
            yield block
    finally:
        signal.signal(signal.SIGINT, previous)


def _records(stream: AudioStream, blocks: Iterator[bytes]) -> Iterator[dict[str, Any]]:
    """Yield each final result, and each partial one that differs from the last."""
    shown = ""
    for block in blocks:
        stream.accept(block)
        if stream.finals:
            yield _final(stream.finals.pop())
            shown = ""
        if stream.partial != shown:
            shown = stream.partial
            yield {"text": shown, "final": False}
    rest = stream.finish()
    if rest.words or shown:
        yield _final(rest)


def _final(transcript: Transcript) -> dict[str, Any]:
    pairs = zip(transcript.word_intervals(), transcript.confidences.tolist(), strict=True)
    words = [
        {"word": word, "start": start, "end": end, "confidence": round(confidence, 3)}
        for (start, end, word), confidence in pairs
    ]
    return {"text": transcript.text, "final": True, "words": words}
