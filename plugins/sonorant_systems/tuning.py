"""Chooses a recogniser's weights, and calibrates its confidences, on held-out speech.

The speech is searched once, and the combiner then tunes on N-best lists. Lists from lattices depend
on the weights, so they are drawn again with the new weights and merged, as in minimum error rate
training (Och, 2003). A list that is drawn only once lacks the errors that other weights would make,
and lets tuning move towards them unopposed.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.data.transcript import Transcript
from sonorant.evaluation.wer import (
    Errors,
    character_errors_of_each,
    count_character_errors,
    count_errors,
    errors_of_each,
)
from sonorant.lattices.paths import pruned
from sonorant.runtime.workspace import Workspace
from sonorant_systems.confidence import are_correct, fitted_calibration, word_cues
from sonorant_systems.ranking import Ranking
from sonorant_systems.recogniser import HmmRecogniser

SearchResults = list[tuple[Utterance, Lattice | NBest]]
_MOST_FRAMES = 400_000  # more would not change a few weights
_LATTICE_ROUNDS = 3
_KEPT_BEAM = 8.0
_MANY_NEW_WORDS = 0.15
_WORD_LETTERS = 4


def tuned_ranking(
    workspace: Workspace, recogniser: HmmRecogniser, held_out: Sequence[Batch]
) -> tuple[Ranking, dict[str, float] | None]:
    """Return the ranking with better weights and calibrated confidences, and its errors."""
    ranking, batches = recogniser.ranking, some_batches(held_out, _MOST_FRAMES)
    results = workspace.map_to_disk(partial(_searched, recogniser), batches)
    weights, lists = ranking.weights, dict[Utterance, NBest]()
    for _ in range(1 if _rescores_lists(ranking) else _LATTICE_ROUNDS):
        for drawn in workspace.map(partial(_nbest_lists, recogniser, weights), results):
            for utterance, nbest in drawn:
                lists[utterance] = lists[utterance].extended(nbest) if utterance in lists else nbest
        errors = _errors_to_minimise(recogniser, lists)
        if lists:
            weights = ranking.combiner.tune(list(lists.values()), errors, ranking.weights)
    pairs = [(u.words or (), ranking.combiner.rank(n, weights).words[0]) for u, n in lists.items()]
    tuned = replace(recogniser, ranking=replace(ranking, weights=weights))
    label = partial(_labelled_words, tuned, batches[0].shift if batches else 0.0)
    examples = [example for group in workspace.map(label, results) for example in group]
    if not examples:
        return tuned.ranking, _error_rates(pairs)
    cues, correct = map(np.concatenate, zip(*examples, strict=True))
    calibration = fitted_calibration(cues, correct, ranking.default_calibration)
    return replace(tuned.ranking, calibration=calibration), _error_rates(pairs)


def some_batches(batches: Sequence[Batch], frames: int) -> Sequence[Batch]:
    """Return evenly spread batches that have at least about `frames` frames, or else all."""
    return batches[:: max(1, sum(len(batch.frames) for batch in batches) // frames)]


def _searched(recogniser: HmmRecogniser, batch: Batch) -> SearchResults:
    """Return what tuning keeps of each utterance: a lattice, or else a rescored list."""
    searcher, ranking = recogniser.searcher, recogniser.ranking
    features, lattices = searcher.lattices(batch)
    results: SearchResults = []
    for (utterance, frames), lattice in zip(features, lattices, strict=True):
        if lattice and ranking.rescoring_beam:
            near_best = pruned(lattice, searcher.options.weights, _KEPT_BEAM)
            results.append((utterance, ranking.rescored_lattice(searcher, frames, near_best)))
        elif lattice and _rescores_lists(ranking):
            nbest = ranking.scored_list(searcher, frames, lattice, ranking.nbest)
            results.append((utterance, nbest))
        elif lattice:
            results.append((utterance, lattice))
    return results


def _errors_to_minimise(recogniser: HmmRecogniser, lists: dict[Utterance, NBest]) -> list[Array]:
    """Return each hypothesis's word errors or, if many words are new, its character errors.

    A new word is seldom spelled exactly, so word errors would reward leaving it out. Character
    errors are divided by the usual length of a word, so that they weigh as much against a prior.
    """
    new_words = recogniser.lexicon.new_words
    pairs = [(utterance.words or (), nbest.words) for utterance, nbest in lists.items()]
    if new_words is None or new_words.rate < _MANY_NEW_WORDS:
        return [errors_of_each(*pair) for pair in pairs]
    return [character_errors_of_each(*pair) / _WORD_LETTERS for pair in pairs]


def _rescores_lists(ranking: Ranking) -> bool:
    """Such lists are drawn with the search's weights, so tuning the ranking cannot change them."""
    return bool(ranking.rescorers) and not ranking.rescoring_beam


def _nbest_lists(
    recogniser: HmmRecogniser, weights: Weights, results: SearchResults
) -> list[tuple[Utterance, NBest]]:
    def as_list(result: Lattice | NBest) -> NBest:
        if isinstance(result, NBest):
            return result
        count = recogniser.ranking.nbest
        return recogniser.search.decoder.nbest(result, recogniser.lexicon, weights, count)

    return [(utterance, as_list(result)) for utterance, result in results]


def _labelled_words(
    recogniser: HmmRecogniser, shift: float, results: SearchResults
) -> list[tuple[Array, Array]]:
    """Return the cues of each best hypothesis's words, and whether each of them is right."""
    ranking, examples = recogniser.ranking, []
    lists = _nbest_lists(recogniser, ranking.weights, results)
    for (utterance, result), (_, nbest) in zip(results, lists, strict=True):
        ranked, posteriors = ranking.combiner.rank(nbest, ranking.weights), None
        if isinstance(result, Lattice):
            posteriors = ranking.word_posteriors(result, ranked, recogniser.lexicon)
        if words := ranked.words[0]:
            cues = word_cues(Transcript(ranked, ranking.weights, shift, posteriors))
            examples.append((cues, are_correct(utterance.words or (), words)))
    return examples


def _error_rates(pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> dict[str, float] | None:
    """Summarise pairs of a reference and its hypothesis. Rates are in per cent."""
    words = sum((count_errors(*pair) for pair in pairs), Errors())
    characters = sum((count_character_errors(*pair) for pair in pairs), Errors())
    if not words.words:
        return None
    return {"wer": words.wer, "cer": characters.wer, "words": words.words, "errors": words.errors}
