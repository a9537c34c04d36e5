"""What r unrelated audio scores: python benchmarks/chance_inversion.py MODEL SPEECH TRACK...

MODEL inverts the audio in the folder SPEECH. Its estimates are then scored against stretches of
the TRACK files, which are of other speech, so any correlation is chance. The model has MOCHA's
channels. The table also gives `chance_r`, the 99th percentile that `ema score` estimates from one
test alone, and how often the tests passed it.
"""

import sys
from itertools import islice
from pathlib import Path

import numpy as np
import soundfile

import sonorant
from sonorant import Track
from sonorant.data.track import EmaRecording
from sonorant.evaluation.results import Table
from sonorant.formats import audio
from sonorant.formats.folder import files_under
from sonorant_ema.chance import chance_correlation
from sonorant_ema.errors import TrackErrors

RATE, TESTS, SPEECH_FILES = 100, 400, 40
SECONDS = (1, 2, 4, 8, 15, 30)
# These are the coils of the AG501 sweeps in the R package ag501, where z is vertical.
COILS = {"tb": "ch3", "td": "ch4", "tt": "ch5", "ul": "ch6", "ll": "ch7"}


def joined(tracks: list[Track]) -> np.ndarray:
    return np.vstack(
        [track.at(np.arange(track.start, track.times[-1], 1 / RATE)) for track in tracks]
    )


def stretch(values: np.ndarray, seconds: int, random: np.random.Generator) -> Track:
    start = random.integers(len(values) - seconds * RATE + 1)
    channels = tuple(map(str, range(values.shape[1])))
    return Track(values[start : start + seconds * RATE], channels, RATE)


def row(measured: np.ndarray, estimated: np.ndarray, seconds: int) -> list[float]:
    random = np.random.default_rng(seconds)
    scores, chances = np.zeros((2, TESTS))
    for n in range(TESTS):
        test = [EmaRecording("", np.zeros(seconds), 1, stretch(measured, seconds, random))]
        predicted = [stretch(estimated, seconds, random)]
        scores[n] = np.nanmean(TrackErrors.of(test, predicted).r)
        chances[n] = chance_correlation(test, predicted)
    passed = 100 * np.mean(scores > chances)
    return [seconds, np.percentile(scores, 99), scores.max(), chances.mean(), passed]


def main(model_folder: str, speech: str, *track_files: str) -> None:
    model = sonorant.EmaModel.load(model_folder)
    sounds = (file for file in files_under(Path(speech)) if file.suffix in audio.SUFFIXES)
    estimated = joined([model.predict(*soundfile.read(f)) for f in islice(sounds, SPEECH_FILES)])
    tracks = [sonorant.read_track(file) for file in track_files]
    pairs = {channel: channel for channel in model.channels}
    if "ch1_x" in tracks[0].channels:
        pairs = {f"{a}_{x}": f"{b}_{z}" for a, b in COILS.items() for x, z in ("xx", "yz")}
    measured = joined([track.with_channels(list(pairs.values())) for track in tracks])
    estimated = estimated[:, [model.channels.index(channel) for channel in pairs]]
    print(f"{len(measured) / RATE:.0f} s of tracks, and {len(estimated) / RATE:.0f} s of speech")
    rows = [row(measured, estimated, s) for s in SECONDS if s * RATE <= len(measured)]
    print(Table(["seconds", "99th percentile of r", "highest r", "chance_r", "% over it"], rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
