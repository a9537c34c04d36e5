"""Checks of the plugins that model, search and rank word strings."""

from typing import Any

import numpy as np

from sonorant import registry
from sonorant.data.alignment import word_spans
from sonorant.data.lattice import NBest, Weights
from sonorant.data.ngram import NGramModel
from sonorant.data.words import SENTENCE_END, SENTENCE_START
from sonorant_authoring.checks.acoustics import tone_training
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.miniature import LEXICON, WORDS, tone_batch


def _require_lm(lm: Any, case: str) -> None:
    require(isinstance(lm, NGramModel), f"Return an NGramModel for {case}.")
    missing = {SENTENCE_START, SENTENCE_END, *WORDS} - set(lm.words)
    require(
        not missing, f"The model of {case} lacks {sorted(missing)}. List every word and marker."
    )
    followers = [n for n, word in enumerate(lm.words) if word != SENTENCE_START]
    for first in lm.encode([SENTENCE_START, *WORDS]):
        scores = lm.conditionals(np.array([[first, n] for n in followers]))
        require(
            abs(np.exp(scores).sum() - 1) < 1e-3 and scores.min() > -50,
            f"After '{lm.words[first]}', the probabilities for {case} add up to "
            f"{np.exp(scores).sum():.3f}. Give every word some, in natural logs that make 1.",
        )


def _text() -> list[tuple[str, ...]]:
    return [utterance.words or () for utterance in tone_batch().utterances]


def _language_model(plugin: Any, harness: Harness) -> None:
    texts = {"sentences": _text(), "one word": [WORDS[:1]], "an empty sentence": [()]}
    cases: Cases = {case: (text, WORDS) for case, text in texts.items()}
    for case, lm in harness.results(plugin, "train", cases).items():
        _require_lm(lm, case)


def _pruner(plugin: Any, harness: Harness) -> None:
    whole = registry.create("language-model", "kneser-ney").train(_text(), WORDS)
    cases: Cases = {f"a size of {size}": (whole, size) for size in (1, 20, 10_000)}
    for case, lm in harness.results(plugin, "prune", cases).items():
        _require_lm(lm, case)
        require(lm.size <= max(cases[case][1], len(lm.words)), f"{lm.size} n-grams exceed {case}.")


def _decoder(plugin: Any, harness: Harness) -> None:
    model, (utterance, frames) = tone_training(harness).previous, next(iter(tone_batch("e")))
    reference, weights, loop = utterance.words or (), Weights(), NGramModel.open_loop(WORDS)
    graph = harness.saved(
        harness.once(plugin, "language_graph", "a word loop", loop, LEXICON, model)
    )
    forced = harness.once(
        plugin, "transcript_graph", "a sentence", LEXICON.encode(reference), LEXICON, model
    )
    sounds = {"a sentence": frames, "one frame": frames[:1], "no frames": frames[:0]}
    paths = harness.results(
        plugin, "align", {case: (forced, model, f) for case, f in sounds.items()}
    )
    require(paths["one frame"] is paths["no frames"] is None, "Return None when no path fits.")
    require(paths["a sentence"], "align found no path through clear speech. Widen the search.")
    require_array(paths["a sentence"].hmm_states, (len(frames),), "The alignment's `hmm_states`")
    require(
        len(word_spans(paths["a sentence"].segments)) == len(reference),
        "Give each word its phones.",
    )
    cases: Cases = {case: (graph, model, part, weights) for case, part in sounds.items()}
    lattice = harness.results(plugin, "search", cases)["a sentence"]
    nbest = harness.results(plugin, "nbest", {"a lattice": (lattice, LEXICON, weights, 5)})[
        "a lattice"
    ]
    require(
        "".join(nbest.words[0]) == "".join(reference),
        f"It recognised {nbest.words[0]} for a clear {reference}.",
    )
    require(len(set(nbest.words)) == len(nbest) <= 5, "Return at most `count` distinct strings.")
    require((np.diff(nbest.totals(weights)) < 1e-3).all(), "Put the best hypothesis first.")


def _combiner(plugin: Any, harness: Harness) -> None:
    random, segments = np.random.default_rng(0), np.array([[14, 0, 9]] * 3)
    scores = (
        {name: random.normal(size=3) for name in ("acoustic", "lm", "svm")} for _ in range(20)
    )
    lists = [NBest((("do",), ("re",), ("mi",)), drawn, segments, np.arange(4)) for drawn in scores]
    errors, start = [np.array([1, 0, 1])] * len(lists), Weights(extra={"svm": 1.0})
    cases: Cases = {
        "lists": (lists, errors, start),
        "one hypothesis": ([lists[0].take([0])], [np.zeros(1)], start),
    }
    for case, weights in harness.results(plugin, "tune", cases).items():
        require(isinstance(weights, Weights), "Return Weights from tune.")
        require(weights.extra.keys() == {"svm"}, "Give a weight for each score of `start.extra`.")
        require_array(
            lists[0].totals(harness.saved(weights)), (3,), f"The totals after tuning on {case}"
        )
    cases = {"a list": (lists[0], start), "one hypothesis": (lists[0].take([0]), start)}
    for case, ranked in harness.results(plugin, "rank", cases).items():
        require(
            sorted(ranked.words) == sorted(cases[case][0].words), "Keep every hypothesis in rank."
        )


CHECKS = {
    "language-model": _language_model,
    "pruner": _pruner,
    "decoder": _decoder,
    "combiner": _combiner,
}
