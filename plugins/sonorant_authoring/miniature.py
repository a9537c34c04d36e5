"""Synthetic data that trains in a moment: a language of tones, and a tone that follows a coil."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from sonorant import registry
from sonorant.data import Array
from sonorant.data.corpus import Corpus, Utterance
from sonorant.data.features import Batch
from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.data.track import EmaRecording, Track
from sonorant.formats.audio import FULL_SCALE
from sonorant.formats.files import write_lines

RATE = 8000
WORDS = ("do", "re", "mi", "dore", "medi")
LEXICON = Lexicon.build(Pronunciation(word, tuple(word)) for word in WORDS)
PHONE_FRAMES = 9
_SHIFT = 80  # samples between frames


def phone_labels(words: Sequence[str]) -> Array:
    variants = LEXICON.first_variant[LEXICON.encode(words)]
    return np.concatenate([[PAUSE], *map(LEXICON.labels_of, variants), [PAUSE]])


def tone_speech(words: Sequence[str], seed: int = 0) -> Array:
    """Return float32 8 kHz samples, on the 16-bit scale, in which each letter is a noisy tone."""
    random, phones = np.random.default_rng(seed), phone_labels(words) // WORD_POSITIONS
    hz = np.repeat(450 * phones * random.normal(1, 0.02, len(phones)), PHONE_FRAMES * _SHIFT)
    hz = np.append(hz, np.zeros(_SHIFT * 3 // 2))  # The last frame must be whole.
    tone = 3000 * (hz > 0) * np.sin(2 * np.pi * hz.cumsum() / RATE)
    return (tone + random.normal(0, 200, len(hz))).astype(np.float32)


def _sentences(speaker: str, count: int) -> list[Utterance]:
    random = np.random.default_rng(zlib.crc32(speaker.encode()))
    texts = (tuple(random.choice(WORDS, 4).tolist()) for _ in range(count))
    return [Utterance(f"{speaker}-{n}", speaker, "", words) for n, words in enumerate(texts)]


def tone_batch(speakers: Sequence[str] = ("a", "b"), count: int = 8) -> Batch:
    """Return the MFCCs of `count` sentences by each speaker."""
    utterances = [utterance for speaker in speakers for utterance in _sentences(speaker, count)]
    mfcc, sounds = registry.create("features", "mfcc"), map(_sound, utterances)
    return Batch.join(utterances, [mfcc.extract(sound, RATE).frames for sound in sounds], 0.01)


def tone_corpus(folder: Path) -> Corpus:
    """Write `train` and `test` folders of WAV and text files, and `lexicon.txt`, in `folder`."""
    parts: dict[str, list[Utterance]] = {"train": [], "test": []}
    for speaker in "abcdef":
        part = "test" if speaker == "f" else "train"
        for utterance in _sentences(speaker, 8):
            path = folder.absolute() / part / speaker / f"{utterance.id}.wav"
            write_lines(path.with_suffix(".txt"), [" ".join(utterance.words or ())])
            soundfile.write(path, _sound(utterance) / FULL_SCALE, RATE)
            parts[part].append(Utterance(utterance.id, speaker, str(path), utterance.words))
    write_lines(folder / "lexicon.txt", (f"{word} {' '.join(word)}" for word in WORDS))
    return Corpus("Tones", parts["train"], parts["test"], LEXICON, synthetic=True)


def _sound(utterance: Utterance) -> Array:
    return tone_speech(utterance.words or (), zlib.crc32(utterance.id.encode()))


def tone_takes(count: int = 10) -> list[EmaRecording]:
    """Return recordings of 1 s at 16 kHz, whose two channels set a tone's pitch and level."""
    random = np.random.default_rng(0)
    times = np.arange(16000) / 16000
    recordings = []
    for n in range(count):
        hz, phases = random.uniform(1, 4, 2), random.uniform(0, 7, 2)
        coils = 5 * np.sin(2 * np.pi * hz * times[:, None] + phases)
        tone = np.sin(2 * np.pi * (1500 + 200 * coils[:, 0]).cumsum() / 16000)
        samples = 2000 * 1.2 ** coils[:, 1] * tone + random.normal(0, 50, len(times))
        track = Track(coils[::80], ("tip_x", "tip_y"), 200.0)
        recordings.append(
            EmaRecording(str(n), samples.astype(np.float32), 16000, track, position=n)
        )
    return recordings
