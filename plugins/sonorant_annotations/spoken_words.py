"""Joins the words of a transcript to their times, their speakers and the text that was typed."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from sonorant.data.alignment import LABEL
from sonorant.data.characters import shape_of
from sonorant.data.corpus import Utterance
from sonorant.data.phones import PAUSE, starts_word
from sonorant.data.tiers import Interval
from sonorant.data.transcript import Transcript
from sonorant.data.words import MARKERS, composed, folded, is_note
from sonorant.interfaces.annotations import ExportJob


class SpokenWord(NamedTuple):
    """A word, with times in seconds from the start of its recording.

    `typed` has its punctuation and any space after it. `turn` is the utterance's id and the number
    of a turn within it, and `speaker` is that turn's label, if it has one.
    """

    start: float
    end: float
    word: str
    typed: str
    confidence: float
    phones: list[Interval]
    turn: tuple[str, int]
    speaker: str


def spoken_words(job: ExportJob, utterance: Utterance, transcript: Transcript) -> list[SpokenWord]:
    if job.is_alignment:
        reference = _typed_pieces(job.utterances[utterance.id], utterance.words or ())
        positions = transcript.reference_positions or range(len(transcript.words))
        pieces = _aligned_pieces(reference, utterance.words or (), positions)
    else:
        pieces = [(text, 0) for text in _spaced(transcript.words)]
    speakers = ["", *(speaker for _, speaker in utterance.turns)]
    columns = zip(
        transcript.word_intervals(utterance.start),
        pieces,
        transcript.confidences.tolist(),
        phones_by_word(transcript, job.model.recogniser.lexicon.phones, utterance.start),
        strict=True,
    )
    return [
        SpokenWord(*interval, typed, confidence, phones, (utterance.id, turn), speakers[turn])
        for interval, (typed, turn), confidence, phones in columns
    ]


def phones_by_word(
    transcript: Transcript, names: Sequence[str], start: float = 0.0
) -> list[list[Interval]]:
    phones = transcript.phone_intervals(names, start)
    labels = transcript.phone_segments[:, LABEL]
    firsts = np.flatnonzero(starts_word(labels[labels != PAUSE])).tolist()
    return [phones[first:stop] for first, stop in pairwise([*firsts, len(phones)])]


def _spaced(words: Sequence[str]) -> Iterator[str]:
    """Put a space after each word, except within a script that is written without them."""
    for word, following in pairwise([*words, " "]):
        yield word if shape_of(word[-1] + following[0]) == "cc" else f"{word} "


def _typed_pieces(typed: Utterance, words: Sequence[str]) -> list[tuple[str, int]]:
    """Cut the typed text into a piece for each of its `words`, with its turn's number from 1."""
    tokens = ["" if folded(t) in MARKERS else f"{composed(t)} " for t in typed.words or ()]
    text = "".join(tokens)
    offsets = [0, *accumulate(map(len, tokens))]
    turn_starts = [0, *(offsets[token] for token, _ in typed.turns)]
    spans = list(_spans(text, words))
    turns = [bisect_right(turn_starts, start) - 1 for start, _ in spans]
    cuts = [turn_starts[turns[0]]]
    for n, ((_, end), (start, _)) in enumerate(pairwise(spans), 1):
        starts_turn = turns[n] != turns[n - 1]
        cuts.append(turn_starts[turns[n]] if starts_turn else end + _cut(text[end:start]))
    pieces = (text[start:end] for start, end in pairwise([*cuts, len(text)]))
    return list(zip(pieces, turns, strict=True))


def _aligned_pieces(
    pieces: list[tuple[str, int]], words: Sequence[str], positions: Sequence[int]
) -> list[tuple[str, int]]:
    """Return the pieces at `positions`, with the punctuation around notes that were left out."""
    texts = {position: pieces[position][0] for position in positions}
    for n in (n for n, word in enumerate(words) if n not in texts and is_note(word)):
        text, turn = pieces[n]
        ((start, end),) = _spans(text, [words[n]])
        if n - 1 in texts and pieces[n - 1][1] == turn and text[end:].strip():
            texts[n - 1] = texts[n - 1].rstrip() + text[end:]
        if n + 1 in texts and pieces[n + 1][1] == turn:
            texts[n + 1] = text[:start] + texts[n + 1]
    return [(texts[position], pieces[position][1]) for position in positions]


def _spans(text: str, words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield where each word is. Words are as they were typed, but with `_` for a space."""
    end = 0
    for word in words:
        starts = []
        for part in word.split("_"):
            starts.append(max(text.find(part, end), end))
            end = starts[-1] + len(part)
        yield starts[0], end


def _cut(gap: str) -> int:
    """Return how much of the punctuation between two words belongs to the first."""
    cut = gap.rfind(" ") + 1
    if not cut:
        return next((n for n, mark in enumerate(gap) if _is_opening(mark)), len(gap))
    # French puts a space after an opening quotation mark.
    is_spaced_opening = cut > 2 and _is_opening(gap[cut - 2]) and gap[cut - 3] == " "
    return cut - 2 if is_spaced_opening else cut


def _is_opening(mark: str) -> bool:
    return unicodedata.category(mark) in ("Ps", "Pi") or mark in "¿¡"
