"""The speech that `commands.py` and `fit_rejection.py` share. `english` has learnt none of it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from sonorant_recipes.english_corpus import OpenEnglish

from harness import SHARED
from sonorant.data.corpus import Utterance
from sonorant.runtime.workspace import Workspace
from sonorant_systems.confidence import UNCHANGED
from sounds import RATE, sound

CORPORA = SHARED / "corpora"
COMMANDS = [
    *("yes", "no", "repeat", "stop", "help", "start", "go", "erase", "rubout"),
    *(f"enter {number}" for number in ("five", "six", "seven", "eight", "thirty", "sixty")),
    *(f"one five two {end}" for end in ("one seven", "one three", "two one", "three two")),
    "p i t t s b u r g h",
]


class Clip(NamedTuple):
    path: Path
    speaker: str
    text: str

    @property
    def samples(self):
        return soundfile.read(self.path, dtype="float32")[0]


def an4(part):
    folder = CORPORA / "an4"
    names = (folder / f"etc/an4_{part}.fileids").read_text().split()
    lines = (folder / f"etc/an4_{part}.transcription").read_text().lower().splitlines()
    texts = (re.sub(r"</?s>|\(.*", "", line).strip() for line in lines)
    pairs = zip(names, texts, strict=True)
    return [Clip(folder / f"wav/{name}.flac", name.split("/")[1], text) for name, text in pairs]


def an4_halves():
    """Return AN4's training speakers as a half that chose the thresholds, and a half unseen."""
    clips = an4("train")
    tuning = set(sorted({clip.speaker for clip in clips})[::2])
    return [c for c in clips if c.speaker in tuning], [c for c in clips if c.speaker not in tuning]


def command_sets(clips):
    """Deal all sentences of up to five words into grammars of 20. Yield each with its clips."""
    texts = sorted({clip.text for clip in clips if clip.text.count(" ") < 5})
    count = -(-len(texts) // len(COMMANDS))
    for commands in (texts[n::count] for n in range(count)):
        yield commands, [clip for clip in clips if clip.text in commands]


def read_speech():
    """Return the clips of `english`'s `dev` and `test` speakers, by part and corpus."""
    corpus, clips = OpenEnglish().read(CORPORA), {}
    for part, utterances in (("dev", corpus.dev), ("test", corpus.test)):
        for u in utterances:
            text = " ".join(re.findall(r"[a-z']+", " ".join(u.words).lower()))
            key = part, u.speaker.partition("/")[0]
            clips.setdefault(key, []).append(Clip(Path(u.audio), u.speaker, text))
    return clips


def with_background(samples, kind, decibels, seed, margin=0.0):
    """Add a synthetic sound, `decibels` below the speech, and `margin` seconds of it each side."""
    padded = np.pad(samples, round(margin * RATE))
    background = sound(kind, 20, 2 * seed, len(padded) / RATE + 0.1)[: len(padded)].astype("f4")
    mixed = padded + background / background.std() * samples.std() * 10 ** (-decibels / 20)
    return (mixed / max(1, abs(mixed).max())).astype("f4")


def decoded(model, clips):
    """Return each clip with its transcript. A speaker's clips are normalised together."""
    utterances = [Utterance(str(n), c.speaker, str(c.path)) for n, c in enumerate(clips)]
    with Workspace(jobs=1) as workspace:
        return [(clips[int(u.id)], t) for u, t in model.decode(utterances, workspace, {})]


def uncalibrated(model):
    """Return the model with plain posteriors as its confidences."""
    ranking = replace(model.recogniser.ranking, calibration=UNCHANGED)
    return replace(model, recogniser=replace(model.recogniser, ranking=ranking))
