"""How alignment copes with long recordings whose transcripts are imperfect.

Utterances of several speakers are joined into one recording, which is aligned with its right
transcript. Then the text or the audio is spoilt, and the other words should stay where they were.
The music is synthetic. `--hour` also aligns an hour in a process of its own, for time and memory.
"""

import csv
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from harness import SHARED, SONORANT, parser, timed
from sonorant.asr.language import extended, new_entries
from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guessing, for_words, pronounce
from sonorant.evaluation.results import Table

RATE = 16000
TOLERANCE = 0.0201  # seconds
COLUMNS = ["case", "% within 20 ms", "words lost", "% of extra text skipped"]
COLUMNS += ["s without text", "s reported", "doubt"]


class Part(NamedTuple):
    """Audio and text, either of which may be empty. Only a clip's own words have a `clip`."""

    samples: np.ndarray
    words: tuple
    clip: int | None = None


def librispeech(part):
    """Yield each chapter's files and texts."""
    for listing in sorted((SHARED / "corpora/librispeech-speakers" / part).rglob("*.trans.txt")):
        lines = (line.split(" ", 1) for line in listing.read_text().splitlines())
        files = [(listing.with_name(f"{name}.opus"), text) for name, text in lines]
        yield [(path, text) for path, text in files if path.exists()]


def common_voice():
    folder = SHARED / "corpora/commonvoice-en"
    with (folder / "validated.tsv").open(encoding="utf-8") as table:
        rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(folder / "clips" / row["path"], row["sentence"]) for row in rows]


def sources(corpus, first):
    """Return files and texts, with a change of speaker about every minute."""
    if corpus == "commonvoice":
        files = common_voice()
    else:
        chapters = list(librispeech(corpus))
        files = [f for n in range(0, 200, 8) for chapter in chapters for f in chapter[n : n + 8]]
    return files[first:] + files[:first]


def read_clips(files, minutes):
    """Take clips from an iterator until they last `minutes`. Each is a whole number of frames."""
    clips, seconds = [], 0
    while seconds < 60 * minutes:
        path, text = next(files)
        samples, _ = soundfile.read(path, dtype="float32")
        clips.append(Part(samples[: len(samples) // 160 * 160], tuple(text.split()), len(clips)))
        seconds += len(samples) / RATE
    return clips


def music(seconds):
    """Return chords of decaying harmonic notes."""
    times, draw = np.arange(RATE // 2) / RATE, np.random.default_rng(0)
    pitches = 110 * 2 ** (draw.integers(0, 30, (2 * seconds, 3, 1)) / 12)
    chords = (
        sum(np.sin(2 * np.pi * k * chord * times).sum(axis=0) / k for k in range(1, 7))
        for chord in pitches
    )
    return np.concatenate([0.03 * chord * np.exp(-3 * times) for chord in chords]).astype("f4")


def spoilt(clips, others):
    """Yield the name and the parts of each case. `others` are clips that the recording lacks."""
    nothing, middle = np.zeros(0, np.float32), len(clips) // 2
    minute = round(60 * RATE / np.mean([len(clip.samples) for clip in clips]))
    foreign = [word for clip in others for word in clip.words]

    def left_out(parts, at, count=minute):
        untranscribed = [Part(part.samples, ()) for part in parts[at : at + count]]
        return [*parts[:at], *untranscribed, *parts[at + count :]]

    def added(parts, at, words=foreign[:120], samples=nothing):
        return [*parts[:at], Part(samples, tuple(words)), *parts[at:]]

    for place, at in {"start": 0, "middle": middle, "end": len(clips)}.items():
        yield f"a minute left out at the {place}", left_out(clips, min(at, len(clips) - minute))
        yield f"a paragraph added at the {place}", added(clips, at)
    several = clips
    for n, at in enumerate(range(len(clips) - 5, 2, -len(clips) // 4)):
        several = added(left_out(several, at, 2), at - 3, foreign[40 * n : 40 * n + 30])
    yield "several of each", several
    yield "a paragraph replaced", added(left_out(clips, middle), middle)
    copied = [word for clip in clips[2 : 2 + minute] for word in clip.words]
    yield "a paragraph typed again later", added(clips, middle + 2, copied)
    talk = np.concatenate([clip.samples for clip in others])
    yield "minutes of talk", added(clips, middle, (), talk)
    yield "minutes of music", added(clips, middle, (), music(len(talk) // RATE))
    yield "minutes of silence", added(clips, middle, (), np.zeros_like(talk))


class Outcome(NamedTuple):
    """`times` has the start and end of each clip's words in that clip, or None if not aligned."""

    times: dict
    extra_skipped: list
    transcript: object


def tokenised(model, parts):
    """Return each part's words as alignment counts them."""
    texts = [part.words for part in parts]
    pronounced = pronounce(model.recogniser.lexicon, model.g2p, texts, Guessing())
    vocabulary = for_words(model.recogniser, pronounced).lexicon.vocabulary
    return [vocabulary.tokenise(text) for text in pronounced.texts]


def aligned(model, parts):
    text = " ".join(word for part in parts for word in part.words)
    transcript = model.align_text(np.concatenate([part.samples for part in parts]), RATE, text)
    positions = transcript.reference_positions or range(len(transcript.words))
    by_position = dict(zip(positions, transcript.word_times, strict=True))
    times, extra_skipped, position, start = {}, [], 0, 0
    for part, words in zip(parts, tokenised(model, parts), strict=True):
        for n in range(len(words)):
            span = by_position.get(position + n)
            if part.clip is None:
                extra_skipped.append(span is None)
            else:
                times[part.clip, n] = None if span is None else span - start / RATE
        position, start = position + len(words), start + len(part.samples)
    return Outcome(times, extra_skipped, transcript)


def row(name, parts, outcome, right):
    stayed = [
        span is not None
        and right.times[key] is not None
        and np.abs(span - right.times[key]).max() <= TOLERANCE
        for key, span in outcome.times.items()
    ]
    return [
        name,
        100 * np.mean(stayed),
        sum(span is None for span in outcome.times.values()),
        100 * np.mean(outcome.extra_skipped) if outcome.extra_skipped else None,
        round(sum(len(part.samples) for part in parts if not part.words) / RATE),
        round(sum(end - start for start, end in outcome.transcript.untranscribed)),
        outcome.transcript.doubt,
    ]


def rows(model, clips, others):
    right = aligned(model, clips)
    yield row("the right transcript", clips, right, right)
    for name, parts in spoilt(clips, others):
        yield row(name, parts, aligned(model, parts), right)
    third = clips[: len(clips) // 3]
    thrice = [clip._replace(clip=n) for n, clip in enumerate(third * 3)]
    at = len(third) + 2
    parts = [Part(c.samples, ()) if at <= c.clip < at + len(third) // 3 else c for c in thrice]
    name = "a text read three times, with a part left out"
    yield row(name, parts, aligned(model, parts), aligned(model, thrice))


def confidence_ranking(model, clips):
    """Return how often a replaced word has less confidence than a right one (the ROC's area)."""
    words = [word for text in tokenised(model, clips) for word in text]
    draw = np.random.default_rng(0)
    typed = np.where(draw.random(len(words)) < 0.05, draw.choice(words, len(words)), words)
    samples = np.concatenate([clip.samples for clip in clips])
    transcript = model.align_text(samples, RATE, " ".join(typed))
    is_wrong = (typed != words)[list(transcript.reference_positions or range(len(words)))]
    return np.mean(transcript.confidences[is_wrong, None] < transcript.confidences[~is_wrong])


def whole_process(options, minutes):
    """Return the time and memory of `sonorant align`, with a minute of text left out."""
    folder = options.out / f"{minutes}-minutes"
    folder.mkdir(parents=True, exist_ok=True)
    clips = read_clips(cycle(sources(options.corpus, 0)), minutes)
    soundfile.write(folder / "talk.wav", np.concatenate([clip.samples for clip in clips]), RATE)
    del clips[len(clips) // 2 : len(clips) // 2 + 8]
    (folder / "talk.txt").write_text("\n".join(" ".join(clip.words) for clip in clips), "utf-8")
    lexicon = ["--lexicon", options.lexicon] if options.lexicon else []
    return timed(*SONORANT, "align", options.model, folder, *lexicon, "--out", f"{folder}-aligned")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--model", default="english")
    arguments.add_argument("--lexicon", type=Path, help="adds to the model's")
    arguments.add_argument("--corpus", choices=["train", "test", "commonvoice"], default="test")
    arguments.add_argument("--first", type=int, default=0, help="the clip to start from")
    arguments.add_argument("--minutes", type=float, default=8)
    arguments.add_argument("--hour", action="store_true")
    options = arguments.parse_args()
    files = cycle(sources(options.corpus, options.first))
    clips, others = read_clips(files, options.minutes), read_clips(files, 5)
    model = Model.given(options.model)
    if options.lexicon:
        lexicon = extended(model.recogniser.lexicon, new_entries(model, options.lexicon))
        model = replace(model, recogniser=model.recogniser.with_language(lexicon, None))
    print(*COLUMNS, sep=" | ")
    for figures in rows(model, clips, others):
        print(*Table(COLUMNS, [figures]).cells[0], sep=" | ", flush=True)
    print(f"A wrong word ranks below a right one: {confidence_ranking(model, clips):.1%}")
    if options.hour:
        runs = [[minutes, *whole_process(options, minutes)] for minutes in (15, 60)]
        print(Table(["minutes", "seconds", "megabytes"], runs))


if __name__ == "__main__":
    main()
