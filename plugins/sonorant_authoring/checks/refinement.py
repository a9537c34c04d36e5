"""Checks of the plugins that move boundaries."""

from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.miniature import LEXICON, RATE, WORDS, tone_speech

_PHONE_SECONDS = 0.09
_DELAY = 0.012  # of the corrections


def _speech(seed: int) -> AlignedSpeech:
    words = np.random.default_rng(seed).choice(WORDS, 40).tolist()
    phones = np.array([0, *map(LEXICON.phones.index, "".join(words)), 0])
    samples = tone_speech(words, seed)
    edges = np.append(_PHONE_SECONDS * np.arange(len(phones)), len(samples) / RATE)
    return AlignedSpeech(samples, RATE, phones, edges)


def _require_edges(edges: Array, speech: AlignedSpeech, case: str) -> None:
    require_array(edges, speech.edges.shape, f"The edges for {case}")
    require((np.diff(edges) > 0).all(), f"The edges for {case} do not rise. Keep phones in order.")
    is_whole = np.allclose(edges[[0, -1]], speech.edges[[0, -1]])
    require(is_whole, f"The first or last edge for {case} moved. Move only the inner ones.")


def _refiner(plugin: Any, harness: Harness) -> None:
    examples, speech = [_speech(seed) for seed in range(20)], _speech(20)
    crowded = np.array([0, 0.003, 0.006, 0.01])
    cases: Cases = {
        "speech": (speech,),
        "digital silence": (speech._replace(samples=np.zeros_like(speech.samples)),),
        "one segment": (speech._replace(phones=speech.phones[:1], edges=speech.edges[[0, -1]]),),
        "10 ms": (AlignedSpeech(speech.samples[: RATE // 100], RATE, np.arange(3), crowded),),
    }
    shared = len(LEXICON.phones), harness.workspace
    untaught = harness.once(plugin, "fit", "no examples", [], *shared)
    trained, results = harness.trained(
        lambda: harness.once(plugin, "fit", "alignments", examples, *shared), "refine", cases
    )
    for case, edges in [*results.items(), *harness.results(untaught, "refine", cases).items()]:
        _require_edges(edges, cases[case][0], case)
    targets = [example.edges + _DELAY for example in examples]
    for edges in targets:
        edges[::3] = np.nan
    corrected = harness.once(
        trained, "corrected", "corrections", examples, targets, harness.workspace
    )
    edges = harness.once(harness.saved(corrected), "refine", "speech", speech)
    _require_edges(edges, speech, "speech after corrections")
    error = np.median(np.abs(edges - speech.edges - _DELAY))
    require(error < _DELAY / 2, "Corrections that are all later have no effect. Learn from them.")


CHECKS = {"refiner": _refiner}
