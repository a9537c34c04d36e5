"""Synthetic noise and music, for showing that sounds other than speech give no words.

Each function returns `seconds` of samples at 16 kHz, on any scale. None is a recording.
"""

from functools import partial

import numpy as np
from scipy.signal import fftconvolve

RATE = 16000
SCALE = np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16])  # semitones of a major scale


def coloured(random, seconds, slope):
    """Noise whose power falls as frequency ** -slope: 0 is white, 1 is pink and 2 is brown."""
    spectrum = np.fft.rfft(random.normal(size=round(seconds * RATE)))
    frequencies = np.maximum(np.arange(len(spectrum)) / seconds, 20)
    return np.fft.irfft(spectrum * frequencies ** (-slope / 2))


def hum(random, seconds):
    times, mains = np.arange(round(seconds * RATE)) / RATE, random.choice([50, 60])
    harmonics = range(1, random.integers(2, 12))
    return sum(np.sin(2 * np.pi * mains * n * times) / n for n in harmonics)


def note(hertz, seconds, harmonics, decay, vibrato=0.0):
    times = np.arange(round(seconds * RATE)) / RATE
    phase = 2 * np.pi * hertz * times + vibrato * hertz / 5.5 * np.sin(2 * np.pi * 5.5 * times)
    partials = (np.sin(n * phase) / n for n in range(1, harmonics + 1) if n * hertz < RATE / 2)
    edges = np.minimum(1, np.minimum(times, seconds - times) / 0.015)
    return sum(partials) * edges * np.exp(-decay * times)


def tune(random, seconds, beat, harmonics, decay, chord=(0,), vibrato=0.0, lowest=196):
    """Random notes or chords of a scale, each lasting one or two beats of `beat` seconds."""
    lowest, notes = lowest * random.uniform(0.7, 1.4), []
    while sum(map(len, notes)) < seconds * RATE:
        pitches = lowest * 2 ** ((random.choice(SCALE) + np.array(chord)) / 12)
        length = beat * random.choice([1, 1, 2])
        notes.append(sum(note(hertz, length, harmonics, decay, vibrato) for hertz in pitches))
    return np.concatenate(notes)[: round(seconds * RATE)]


def drums(random, seconds, beat):
    times = np.arange(round(beat * RATE)) / RATE
    kick = 2 * np.sin(2 * np.pi * (55 * times - 3 * np.exp(-30 * times))) * np.exp(-15 * times)
    beats = []
    while sum(map(len, beats)) < seconds * RATE:
        hiss = random.normal(size=len(times))
        hat = 0.15 * np.diff(hiss, prepend=0) * np.exp(-50 * times)
        beats += [kick + hat, hat, 0.6 * hiss * np.exp(-20 * times), hat]
    return np.concatenate(beats)[: round(seconds * RATE)]


def band(random, seconds, beat):
    melody = tune(random, seconds, beat, 10, 2, lowest=330)
    chords = tune(random, seconds, 4 * beat, 6, 1, (0, 4, 7))
    bass = tune(random, seconds, 2 * beat, 5, 3, lowest=65)
    return melody + 0.4 * chords + bass + random.uniform(0.3, 1.5) * drums(random, seconds, beat)


def in_a_room(random, samples):
    """Add echoes that fall by 60 dB in half a second."""
    response = 0.03 * random.normal(size=RATE // 2) * np.logspace(0, -3, RATE // 2)
    response[0] = 1
    return fftconvolve(samples, response)[: len(samples)]


NOISES = {
    "white": lambda random, seconds: coloured(random, seconds, 0),
    "pink": lambda random, seconds: coloured(random, seconds, 1),
    "brown": lambda random, seconds: coloured(random, seconds, 2),
    "hum": hum,
    "silence": lambda random, seconds: np.zeros(round(seconds * RATE)),
}
MUSIC = {
    "flute": partial(tune, harmonics=1, decay=0, lowest=392),
    "piano": partial(tune, harmonics=8, decay=4),
    "organ": partial(tune, harmonics=5, decay=0, chord=(0, 4, 7)),
    "violin": partial(tune, harmonics=20, decay=0, vibrato=0.015),
    "harpsichord": partial(tune, harmonics=30, decay=6),
    "drums": drums,
    "band": band,
}


def sound(kind, decibels, seed, seconds=10.0):
    """Return 16-bit samples whose RMS is `decibels` below full scale.

    Every second seed adds a faint hiss, as from a microphone, and every third adds a room.
    """
    random = np.random.default_rng(seed)
    if kind in NOISES:
        samples = NOISES[kind](random, seconds)
    else:
        samples = MUSIC[kind](random, seconds, beat=random.uniform(0.18, 0.5))
        samples = in_a_room(random, samples) if seed % 3 == 2 else samples
    samples = samples / (samples.std() or 1) * 32768 * 10 ** (-decibels / 20)
    samples += seed % 2 * random.normal(scale=10, size=len(samples))
    return np.clip(samples.round(), -32768, 32767).astype(np.int16)
