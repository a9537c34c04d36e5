"""Mixes speech with music and noise at random, to train and tune the speech detector.

A scene lasts eight seconds, and each of its 10 ms frames is labelled by the level of the speech
before mixing. No scene has a test speaker or a test track.
"""

import csv
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from scipy import ndimage, signal
from sonorant_recipes.english_corpus import OpenEnglish

import music
from sonorant_corpora.simulation import write_corpus
from sonorant_features.augmentation import Condition, coloured_noise
from sounds import MUSIC, RATE, hum, sound
from spoken import CORPORA, an4_halves

SECONDS, HOP = 8, RATE // 100
LENGTH = SECONDS * RATE
DEMO = Path(__file__).parents[1] / "recipes/demo"
_HELD_OUT = 6  # One speaker or track in so many is for tuning.


class Material(NamedTuple):
    """16-bit samples. `speech` has a list of clips for each corpus."""

    speech: dict
    tracks: list
    synthetic: list
    strokes: list


def materials(folder):
    """Return the material for training, and that for tuning."""
    training, tuning = {}, {}
    for name, pairs in _speech_files().items():
        held_out = set(sorted({speaker for speaker, _ in pairs})[1::_HELD_OUT])
        training[name] = [_read(path) for speaker, path in pairs if speaker not in held_out]
        tuning[name] = [_read(path) for speaker, path in pairs if speaker in held_out]
    with tempfile.TemporaryDirectory() as temporary:
        write_corpus(Path(temporary), 12)
        training["synthetic"] += [_read(path) for path in sorted(Path(temporary).rglob("*.wav"))]
    tracks = [music.beginning(path, 75) for path in music.tracks(folder, music.TRAINING)]
    synthetic = [sound(kind, 20, seed) for kind in MUSIC for seed in range(100, 118)]
    strokes = [_read(path) for path in sorted((folder / music.SAMPLES).rglob("*.flac"))]
    parts = [_split(sounds) for sounds in (tracks, synthetic, strokes)]
    return Material(training, *(p[0] for p in parts)), Material(tuning, *(p[1] for p in parts))


def _split(sounds):
    return [each for n, each in enumerate(sounds) if n % _HELD_OUT], sounds[::_HELD_OUT]


def _speech_files():
    """Return (speaker, path) pairs for each corpus."""
    english = [(u.speaker, u.audio) for u in OpenEnglish().read(CORPORA).train]
    with (CORPORA / "commonvoice-fa/train.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    demo = (DEMO / "train.list").read_text().split()
    return {
        "an4": [(clip.speaker, clip.path) for clip in an4_halves()[0]],
        "english": [pair for pair in english if pair[0].startswith("commonvoice")],
        "audiobooks": [pair for pair in english if pair[0].startswith("libri")][::8],
        "persian": [(r["client_id"], CORPORA / "commonvoice-fa/clips" / r["path"]) for r in rows][
            ::3
        ],
        "synthetic": [(key.partition(".")[0], DEMO / f"speech/{key}.opus") for key in demo[::3]],
    }


def _read(path):
    with soundfile.SoundFile(path) as file:
        samples = file.read(SECONDS * file.samplerate, "float32", always_2d=True).mean(axis=1)
        samples = soxr.resample(samples, file.samplerate, RATE)
    return (samples / max(abs(samples).max(), 1e-9) * 30000).astype(np.int16)


def scene(material, random):
    """Return samples on the 16-bit scale, their rate, and whether each 10 ms of them is speech."""
    kind = random.choice(["sound", "beside", "over", "speech"], p=[0.42, 0.2, 0.2, 0.18])
    samples, is_speech = np.zeros(LENGTH, np.float32), np.zeros(LENGTH // HOP, bool)
    if kind == "sound":
        samples = _other_sound(material, random) * _gate(random)
    else:
        samples, is_speech, is_clip = _talk(material, random, 1.5 if kind == "speech" else 4)
    if kind == "beside":
        samples += _other_sound(material, random) * ~is_clip * _gain(random, -15, 20)
    elif kind == "over":
        samples += _other_sound(material, random) * _gain(random, -25, -5)
    if random.random() < 0.5:
        loudest = -2 if kind == "speech" else -20
        samples += _steady_noise(random) * _gain(random, loudest - 30, loudest)
    condition = Condition(
        rt60=random.uniform(0.2, 1.0) if random.random() < 0.25 else None,
        direct_db=random.uniform(-3, 12),
        telephone_rate=int(random.choice([8000, RATE])) if random.random() < 0.2 else None,
    )
    samples, rate = condition.apply(samples, RATE, random)
    samples = (samples * 32768 * _gain(random, -55, -12)).round().clip(-32768, 32767)
    return samples.astype(np.float32), rate, is_speech


def _talk(material, random, longest_pause):
    """Return speech of unit level, its labels, and a mask of the samples that come from clips."""
    corpus = random.choice(list(material.speech), p=[0.3, 0.3, 0.15, 0.15, 0.1])
    samples, is_clip = np.zeros(2 * LENGTH, np.float32), np.zeros(2 * LENGTH, bool)
    is_speech = np.zeros(2 * LENGTH // HOP, bool)
    start, is_repeated, clip = (
        int(random.uniform(0, 100 * longest_pause)),
        random.random() < 0.1,
        None,
    )
    while start < LENGTH // HOP:
        if clip is None or not is_repeated:
            clip, labels = _labelled(_pick(material.speech[corpus], random), random, is_repeated)
        where = slice(start * HOP, start * HOP + len(clip))
        samples[where], is_clip[where] = clip, True
        is_speech[start : start + len(labels)] = labels
        pause = random.uniform(0, 100 * longest_pause) * (random.random() < 0.6)
        start += len(labels) + int(pause * (not is_repeated))
    return samples[:LENGTH], is_speech[: LENGTH // HOP], is_clip[:LENGTH]


def _labelled(clip, random, is_word):
    """Return a clip, or a word's length of it, at another speed, and the labels of its frames."""
    clip = _at_speed(clip, random.uniform(0.82, 1.2))[:LENGTH]
    clip = clip[: len(clip) // HOP * HOP]
    voice = signal.sosfilt(_VOICE_BAND, clip).reshape(-1, HOP)
    levels = 10 * np.log10(ndimage.uniform_filter1d(voice.var(axis=1), 3).clip(1e-3))
    peak, floor = np.sort(levels)[-8], np.quantile(levels, 0.05)
    labels = levels > max(peak - 25, (peak + 2 * floor) / 3)
    labels = ndimage.binary_opening(labels, np.ones(7))
    labels = ndimage.binary_closing(np.pad(labels, 25), np.ones(25))[25:-25]
    clip /= np.sqrt(np.mean(voice[levels >= peak - 25] ** 2)) + 1e-3
    if is_word or random.random() < 0.25:
        first = max(int(levels.argmax()) - random.integers(10, 50), 0)
        last = int(levels.argmax()) + random.integers(20, 60)
        return clip[first * HOP : last * HOP], labels[first:last]
    return clip, labels


_VOICE_BAND = signal.butter(2, (200, 3500), "bandpass", fs=RATE, output="sos")


def _other_sound(material, random):
    """Return music or noise of unit level."""
    kind = random.choice(5, p=[0.48, 0.14, 0.22, 0.08, 0.08])
    if kind < 2:
        samples = _excerpt(_pick((material.tracks, material.synthetic)[kind], random), random)
    elif kind == 2:
        samples = sum(_played(material.strokes, random) for _ in range(random.integers(1, 4)))
    elif kind == 3:
        samples = _steady_noise(random) * _envelope(random)
    else:
        samples = _tones(random)
    return _unit(samples)


def _excerpt(track, random):
    """One in five starts with the track, where music is often sparse."""
    speed = 2 ** random.uniform(-0.6, 0.6)
    needed = round(LENGTH * speed) + HOP
    start = random.integers(max(len(track) - needed, 1)) * (random.random() < 0.8)
    return np.resize(_at_speed(track[start : start + needed], speed), LENGTH)


def _played(strokes, random):
    """Return one recorded stroke or note, played at several pitches to a beat or freely."""
    stroke, beat = _pick(strokes, random)[: 2 * RATE], 2 ** random.uniform(-3, 0.5)
    semitones = random.integers(-12, 13, 5) * (random.random() < 0.7)
    notes = [_at_speed(stroke, 2 ** (step / 12)) for step in semitones]
    samples, looseness, is_damped = np.zeros(LENGTH, np.float32), *random.random(2)
    start = int(random.uniform(0, beat) * RATE)
    while start < LENGTH:
        length = int(
            RATE * beat * random.choice([1, 1, 2, 3]) * (1 + looseness**3 * random.random())
        )
        note = _pick(notes, random)[: length if is_damped < 0.5 else None][: LENGTH - start]
        samples[start : start + len(note)] += note * random.uniform(0.5, 1)
        start += length
    return _unit(samples)


def _tones(random):
    """Return a siren, beeps, or a steady tone, with a few harmonics."""
    times = np.arange(LENGTH) / RATE
    sweep = signal.sawtooth(2 * np.pi * 2 ** random.uniform(-2, 2) * times, random.random())
    hertz = 2 ** (random.uniform(8, 11) + sweep * random.choice([0, 0.02, 0.2, 0.5]))
    phases = (2 * np.pi * (np.cumsum(hertz) / RATE % 1)).astype(np.float32)
    tone = sum(np.sin(n * phases) / n for n in range(1, random.integers(2, 6)))
    return tone * (sweep > random.choice([-2, 0]))


def _steady_noise(random):
    if random.random() < 0.1:
        return _unit(np.tile(hum(random, 1), SECONDS))
    return _unit(coloured_noise(LENGTH, random.uniform(-0.5, 2.5), RATE, random))


def _envelope(random):
    """Return gains that swell and fade, or that strike and decay as knocks do."""
    times = np.arange(LENGTH) / RATE
    if random.random() < 0.5:
        return np.exp(-random.uniform(8, 50) * ((times + random.random()) % random.uniform(0.2, 2)))
    knots = np.linspace(0, SECONDS, random.integers(2, 30))
    return np.exp(np.interp(times, knots, random.normal(size=len(knots))))


def _gate(random):
    """Return a mask that now and then starts a sound late, or stops it early."""
    mask = np.ones(LENGTH, bool)
    if random.random() < 0.25:
        mask[slice(*np.sort(random.integers(-LENGTH // 2, 3 * LENGTH // 2, 2)).clip(0))] = False
    return mask


def _pick(sounds, random):
    return sounds[random.integers(len(sounds))]


def _at_speed(samples, speed):
    return soxr.resample(samples.astype(np.float32), RATE * speed, RATE, "LQ")


def _gain(random, least_db, most_db):
    return 10 ** (random.uniform(least_db, most_db) / 20)


def _unit(samples):
    return (samples / (samples.std() + 1e-9)).astype(np.float32)
