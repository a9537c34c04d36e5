"""Chooses a recogniser's weights on held-out speech."""

from collections.abc import Sequence
from dataclasses import replace

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.lattice import NBest, Weights
from sonorant.evaluation.wer import errors_of_each
from sonorant.experiment.workspace import Workspace
from sonorant_systems.recogniser import HmmRecogniser


def tuned_weights(
    workspace: Workspace, recogniser: HmmRecogniser, held_out: Sequence[Batch]
) -> Weights:
    """Return better values for `recogniser.weights`."""

    def scored(batch: Batch) -> list[tuple[NBest, Array]]:
        lists = recogniser.rescored(*recogniser.first_pass(batch, recogniser.list_size))
        pairs = zip(batch.utterances, lists, strict=True)
        return [(nbest, errors_of_each(u.words or (), nbest.words)) for u, nbest in pairs if nbest]

    results = [pair for pairs in workspace.map(scored, held_out) for pair in pairs]
    if not results:
        return recogniser.weights
    lists, errors = zip(*results, strict=True)
    return recogniser.combiner.tune(lists, errors, recogniser.weights)


def with_tuned_search(
    workspace: Workspace, recogniser: HmmRecogniser, held_out: Sequence[Batch]
) -> HmmRecogniser:
    weights = workspace.stage("tune weights", tuned_weights, recogniser, held_out)
    return replace(recogniser, search_weights=weights, weights=weights)
