"""Streaming against `decode`: word errors, the delay of the last result, and memory over hours.

Each speaker's utterances arrive in chunks of 0.1 s, either in a stream each with one `Speaker`, or
joined in a single stream. The delay is the processor time from the last chunk to the final result.
`--hours` also repeats the audio, and white noise, for that long through `sonorant stream`.
"""

import argparse
import subprocess
import time
from itertools import cycle, groupby
from pathlib import Path

import numpy as np
import psutil

import sonorant
from harness import AN4, SONORANT
from sonorant import registry
from sonorant.evaluation.results import Table
from sonorant.evaluation.wer import count_errors
from sonorant.formats.folder import read_data
from sonorant.runtime.workspace import Workspace

CHUNK_SECONDS = 0.1


def errors(reference, transcript):
    return count_errors(reference, transcript.words).errors


def by_speaker(model, utterances):
    """Return each speaker's (words, 16-bit samples) pairs."""
    ordered = sorted(utterances, key=lambda u: (u.speaker, u.id))
    return [
        [(u.words, model.front_end.samples_of(u).astype(np.int16)) for u in group]
        for _, group in groupby(ordered, lambda u: u.speaker)
    ]


def joined(clips):
    words = tuple(word for reference, _ in clips for word in reference)
    return [(words, np.concatenate([samples for _, samples in clips]))]


def transcribed(model, speakers, keep):
    total = 0
    for clips in speakers:
        speaker = sonorant.Speaker() if keep else None
        for words, samples in clips:
            total += errors(words, model.transcribe(samples, model.front_end.rate, speaker=speaker))
    return [total, None, None, None]


def streamed(model, speakers):
    """Return the errors, the median and longest delay in ms, and the time for each second."""
    rate, total, delays, seconds = model.front_end.rate, 0, [], 0.0
    size, start = round(CHUNK_SECONDS * rate), time.process_time()
    for clips in speakers:
        speaker = sonorant.Speaker()
        for words, samples in clips:
            stream = model.stream(rate, speaker)
            for first in range(0, len(samples), size):
                arrival = time.process_time()
                stream.accept(samples[first : first + size])
            transcript = stream.finish()
            delays.append(1000 * (time.process_time() - arrival))
            total += errors(words, transcript)
            seconds += len(samples) / rate
    load = 1000 * (time.process_time() - start) / seconds
    return [total, float(np.median(delays)), max(delays), load]


def megabytes(folder, rate, clips, hours):
    """Return the command's resident memory after a tenth of the audio, and after all of it."""
    command = [*SONORANT, "stream", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        samples, sizes = cycle(clips), []
        for share in (0.1, 0.9):
            remaining = share * hours * 3600 * rate
            while remaining > 0:
                remaining -= process.stdin.write(next(samples).tobytes()) / 2
            sizes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    return sizes


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model")
    arguments.add_argument("--data", help="transcribed audio; default: AN4's test set")
    arguments.add_argument("--hours", type=float, default=0.0)
    options = arguments.parse_args()
    model = sonorant.Model.given(options.model)
    if options.data:
        utterances = read_data(Path(options.data), transcripts=True)
    else:
        utterances = registry.create("corpus", "an4").read(AN4).test
    speakers = by_speaker(model, utterances)
    with Workspace(jobs=1) as workspace:
        decoded = sum(errors(u.words, t) for u, t in model.decode(utterances, workspace, {}))
    streamed(model, speakers[:1])  # A process loads its compiled kernels when it first needs them.
    rows = [
        ["decode", decoded, None, None, None],
        ["transcribe", *transcribed(model, speakers, keep=False)],
        ["transcribe with a Speaker", *transcribed(model, speakers, keep=True)],
        ["a stream for each utterance, with a Speaker", *streamed(model, speakers)],
        ["one stream for each speaker", *streamed(model, list(map(joined, speakers)))],
    ]
    columns = ["way", "errors", "median delay, ms", "longest, ms", "ms for each second"]
    print(Table(columns, rows))
    if options.hours:
        rate = model.front_end.rate
        noise = np.random.default_rng(0).normal(0, 300, 10 * rate).astype(np.int16)
        sources = {"speech": [s for clips in speakers for _, s in clips], "white noise": [noise]}
        rows = [[k, *megabytes(options.model, rate, v, options.hours)] for k, v in sources.items()]
        print(Table(["audio, repeated", "MB after a tenth", "MB at the end"], rows))


if __name__ == "__main__":
    main()
