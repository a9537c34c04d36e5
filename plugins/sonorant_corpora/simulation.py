"""A synthetic corpus in MOCHA's layout: python -m sonorant_corpora.simulation FOLDER [SENTENCES]

Seven articulators glide between the targets of phones, and shape a tube that filters a buzz or a
hiss. The coils follow the articulators, with movements that make no sound, noise, drift and gaps.
It shows that a method works and how methods rank. Its errors say nothing about real speech.
"""

import sys
import zlib
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal
from scipy.ndimage import gaussian_filter1d

from sonorant.data import Array
from sonorant.data.mocha_layout import MOCHA_CHANNELS, MOCHA_COLUMNS, SYNTHETIC_NOTICE
from sonorant.formats.files import write_lines

SPEAKERS = {"fsim0": (210.0, 16), "msim0": (115.0, 19)}  # pitch in Hz, and sections of the tube
RATE, TRACK_RATE, _HOP = 16_000, 500, 128

# Jaw, tongue height, tongue backness, tongue tip, lip closure, lip protrusion, velum; then the
# levels of buzz and hiss. A consonant leaves the articulators marked None to its neighbours.
_VOWELS = {
    "ii": (0.6, 1, -1, 0, -0.3, -0.8, -0.6),
    "i": (0.3, 0.6, -0.6, -0.2, -0.3, -0.3, -0.4),
    "e": (-0.3, 0, -0.6, -0.4, -0.6, -0.4, -0.2),
    "a": (-1, -0.8, -0.2, -0.7, -1, -0.3, 0),
    "aa": (-0.9, -1, 0.7, -0.8, -0.8, 0, 0),
    "oo": (-0.3, -0.2, 1, -0.8, 0.1, 0.8, -0.3),
    "uu": (0.5, 0.9, 0.6, -0.4, 0.4, 1, -0.6),
    "@": (0, 0, 0, -0.3, -0.3, 0, -0.2),
}
_CONSONANTS = {
    "p": (0.5, None, None, None, 1.3, None, -0.7, 0, 0.03),
    "b": (0.5, None, None, None, 1.3, None, -0.6, 0.1, 0),
    "m": (0.4, None, None, None, 1.3, None, 1.3, 0.4, 0),
    "f": (0.7, None, None, None, 0.9, -0.6, -0.7, 0, 0.08),
    "t": (0.9, None, -0.4, 1.4, None, None, -0.7, 0, 0.08),
    "d": (0.7, None, -0.4, 1.4, None, None, -0.6, 0.12, 0.02),
    "n": (0.5, None, -0.3, 1.4, None, None, 1.3, 0.4, 0),
    "s": (1.1, 0, -0.4, 1, None, None, -0.8, 0, 0.3),
    "z": (1.1, 0, -0.4, 1, None, None, -0.7, 0.15, 0.15),
    "sh": (1.1, 0.7, -0.4, 0.8, None, 0.8, -0.8, 0, 0.35),
    "l": (None, -0.4, 0.2, 1.1, None, None, -0.2, 0.6, 0),
    "r": (0.3, 0, 0.5, 0.6, None, 0.7, -0.3, 0.7, 0),
    "k": (None, 1.4, 0.6, None, None, None, -0.7, 0, 0.08),
    "g": (None, 1.4, 0.6, None, None, None, -0.6, 0.1, 0.02),
}
_TARGETS = {**{name: (*shape, 1, 0) for name, shape in _VOWELS.items()}, **_CONSONANTS}
_TARGETS["sil"] = (0.5, None, None, None, 0.6, 0, 1.2, 0, 0)
# For each of MOCHA's 14 channels: its resting place in mm, and how far each articulator moves it.
_COILS = np.array(
    [
        [2, -1.2, 0, 0, 0, 0, 0.5, 0],
        [-20, 3.5, 0, 0, 0, 0, 0, 0],
        [-9, 0, 0, 0, 0, 0.3, -1.6, 0],
        [4, 0, 0, 0, 0, -1.6, 0.6, 0],
        [-11, -1, 0, 0, 0, 0.5, -2.2, 0],
        [-20, 3.5, 0, 0, 0, 3.5, 0.5, 0],
        [16, -1, 0, 5, -2.5, 0, 0, 0],
        [-10, 2.5, 1, 0, 5, 0, 0, 0],
        [35, -0.5, -1, 5, -1, 0, 0, 0],
        [-5, 1.5, 4.5, -2, 1, 0, 0, 0],
        [52, 0, -1, 4.5, 0, 0, 0, 0],
        [-6, 0.5, 4.5, 1.5, -0.5, 0, 0, -0.3],
        [60, 0, 0, 0, 0, 0, 0, -0.9],
        [2, 0, 0.1, 0, 0, 0, 0, -0.9],
    ]
)


def write_corpus(folder: Path, recordings: int) -> None:
    """Write both speakers. A sentence lasts about 2.7 s, and is the same however many there are."""
    for speaker, (pitch, sections) in SPEAKERS.items():
        random = np.random.default_rng(zlib.crc32(speaker.encode()))
        (folder / speaker).mkdir(parents=True, exist_ok=True)
        drift = np.zeros(len(_COILS))
        tilt = 0.0
        for number in range(1, recordings + 1):
            reglued = random.random(len(_COILS)) < 0.005
            drift = 0.99 * drift + random.normal(0, np.where(reglued, 1.5, 0.1))
            tilt = 0.97 * tilt + random.normal(0, 0.04)
            path = folder / speaker / f"{speaker}_{number:03}"
            names, edges = _phones(random)
            gestures = _gestures(names, edges, random)
            sound = _sound(gestures, pitch, sections, tilt, random)
            soundfile.write(path.with_suffix(".wav"), sound, RATE, "PCM_16", format="NIST")
            _write_track(path.with_suffix(".ema"), _coils(gestures, random)[:-60] + drift)
            spans = zip(edges / TRACK_RATE, edges[1:] / TRACK_RATE, names, strict=False)
            write_lines(path.with_suffix(".lab"), ("{} {} {}".format(*span) for span in spans))
    write_lines(folder / SYNTHETIC_NOTICE, [__doc__])


def _phones(random: np.random.Generator) -> tuple[list[str], Array]:
    """Return a string of syllables between silences, and their edges in track frames."""
    names = []
    for _ in range(random.integers(6, 12)):
        names += [
            *random.choice(list(_CONSONANTS), random.integers(1, 3)),
            random.choice(list(_VOWELS)),
        ]
    seconds = random.uniform(0.85, 1.15) * random.lognormal(np.log(0.085), 0.35, len(names))
    lengths = np.array([random.uniform(0.2, 0.4), *seconds, random.uniform(0.3, 0.5)]) * TRACK_RATE
    return ["sil", *map(str, names), "sil"], np.append(0, np.cumsum(lengths)).astype(int)


def _gestures(names: list[str], edges: Array, random: np.random.Generator) -> Array:
    """Return the (T, 9) articulators and sources."""
    targets = np.array([_TARGETS[name] for name in names], float)
    for column in targets.T:
        free = np.isnan(column)
        column[free] = np.interp(np.flatnonzero(free), np.flatnonzero(~free), column[~free])
    targets[:, :7] += random.normal(0, 0.2, (len(names), 7)) + random.normal(0, 0.12, 7)
    steps = np.repeat(targets, np.diff(edges), axis=0)
    slow, quick = gaussian_filter1d(steps[:, :7], 16, 0), gaussian_filter1d(steps[:, 7:], 4, 0)
    return np.hstack([slow, quick])


def _coils(gestures: Array, random: np.random.Generator) -> Array:
    places = _COILS[:, 0] + gestures[:, :7] @ _COILS[:, 1:].T
    inaudible = 12 * gaussian_filter1d(random.normal(size=places.shape), 40, axis=0)
    noise = random.normal(0, 0.1, places.shape)
    places += 0.15 * np.linalg.norm(_COILS[:, 1:], axis=1) * inaudible + noise
    if random.random() < 0.1:
        coil, start = 2 * random.integers(7), random.integers(len(places))
        places[start : start + random.integers(5, 150), coil : coil + 2] = np.nan
    return places


def _sound(
    gestures: Array, pitch: float, sections: int, tilt: float, random: np.random.Generator
) -> Array:
    times = np.arange(len(gestures) * RATE // TRACK_RATE) * TRACK_RATE / RATE
    buzz, hiss = (np.interp(times, np.arange(len(gestures)), level) for level in gestures[:, 7:].T)
    melody = pitch * np.exp(random.normal(0, 0.08) + 0.15 * np.sin(times / random.uniform(60, 150)))
    pulses = 9 * np.diff(np.floor(np.cumsum(melody) / RATE), prepend=0)
    source = signal.lfilter([1], [1, -0.8], buzz * pulses) + hiss * random.normal(size=len(times))
    _, centres, spectra = signal.stft(source, RATE, nperseg=4 * _HOP, noverlap=3 * _HOP)
    shapes = gestures.take((centres * TRACK_RATE).astype(int), axis=0, mode="clip")
    sound = signal.istft(spectra * _tube(shapes, sections).T, noverlap=3 * _HOP)[1][: len(times)]
    sound = signal.lfilter([1, np.tanh(tilt) - 0.5], [1], sound)
    return 0.04 * (sound / sound.std() + random.normal(0, 0.02, len(sound)))


def _tube(shapes: Array, sections: int) -> Array:
    """Return the (T, bins) gain of a lossy tube with a nasal branch, from glottis to lips."""
    jaw, height, back, tip, closure, protrusion, velum = shapes[:, :7].T[:, :, None]
    along = np.linspace(0, 1, sections) * (1 + 0.06 * protrusion)

    def near(place: Array | float, width: float) -> Array:
        return np.exp(-(((along - place) / width) ** 2))

    narrowing = (1 + 0.9 * height) * near(0.62 - 0.1 * back, 0.15) + 0.5 * jaw * near(0.9, 0.25)
    narrowing += (0.8 * back - 0.7 * height) * near(0.25, 0.18) + (0.5 + 1.2 * tip) * near(
        0.85, 0.07
    )
    areas = np.exp(
        -narrowing - (0.4 + 1.4 * closure + 0.5 * protrusion) * near(along[:, -1:], 0.06)
    )
    areas = np.column_stack([areas, np.full(len(areas), 8.0)])
    polynomial = np.eye(1, sections + 1).repeat(len(areas), axis=0)
    for n, reflection in enumerate((np.diff(areas) / (areas[:, 1:] + areas[:, :-1])).T[::-1], 1):
        polynomial[:, : n + 1] += reflection[:, None] * polynomial[:, n::-1]
    gain = 1 / np.abs(np.fft.rfft(polynomial * 0.985 ** np.arange(sections + 1), 4 * _HOP))
    hz, nasal = np.fft.rfftfreq(4 * _HOP, 1 / RATE), 1 / (1 + np.exp(1.5 - 3 * velum))
    gain *= np.exp(
        nasal * (np.exp(-(((hz - 280) / 200) ** 2)) - 2 * np.exp(-(((hz - 950) / 350) ** 2)))
    )
    return gain / np.sqrt((gain**2).mean(axis=1, keepdims=True))


def _write_track(path: Path, places: Array) -> None:
    rows = np.zeros((len(places), 2 + len(MOCHA_COLUMNS)), "<f4")
    rows[:, 0], rows[:, 1] = np.arange(len(places)) / TRACK_RATE, 1
    rows[:, [2 + MOCHA_COLUMNS.index(name) for name in MOCHA_CHANNELS]] = 100 * places
    header = ["EST_File Track", "DataType binary", f"NumFrames {len(rows)}", "ByteOrder 01"]
    header += [
        f"NumChannels {len(MOCHA_COLUMNS)}",
        "EqualSpace 1",
        "BreaksPresent true",
        "CommentChar ;",
        "",
    ]
    header += [
        *(f"Channel_{n} {name}" for n, name in enumerate(MOCHA_COLUMNS)),
        "EST_Header_End",
        "",
    ]
    path.write_bytes("\n".join(header).encode() + rows.tobytes())


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 460)
