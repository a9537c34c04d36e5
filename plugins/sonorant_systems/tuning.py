"""Chooses a recogniser's weights on held-out speech."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from sonorant.data.lattice import Lattice, NBest, Weights
from sonorant.evaluation.wer import errors_of_each
from sonorant.lattices.paths import pruned
from sonorant.runtime.workspace import Workspace
from sonorant_systems.recogniser import HmmRecogniser

Heard = dict[str, tuple[str, ...]]  # words by utterance id
_MOST_FRAMES = 400_000  # more would not change a few weights
_ROUNDS = 3  # of drawing lists from lattices with the latest weights
_KEPT_BEAM = 8.0


def tuned_weights(
    workspace: Workspace, recogniser: HmmRecogniser, held_out: Sequence[Batch]
) -> tuple[Weights, Heard]:
    """Return better values for `recogniser.weights`, and what is heard with them."""
    parts = workspace.map_to_disk(
        partial(_searched, recogniser), some_batches(held_out, _MOST_FRAMES)
    )
    weights, lists = recogniser.weights, dict[Utterance, NBest]()
    for _ in range(_ROUNDS if recogniser.rescoring_beam else 1):
        draw = partial(_lists, replace(recogniser, weights=weights))
        for utterance, nbest in (pair for part in workspace.map(draw, parts) for pair in part):
            lists[utterance] = lists[utterance].extended(nbest) if utterance in lists else nbest
        errors: list[Array] = [errors_of_each(u.words or (), n.words) for u, n in lists.items()]
        if lists:
            weights = recogniser.combiner.tune(list(lists.values()), errors, recogniser.weights)
    return weights, {u.id: recogniser.combiner.rank(n, weights).words[0] for u, n in lists.items()}


def some_batches(batches: Sequence[Batch], frames: int) -> Sequence[Batch]:
    """Return evenly spread batches that have at least about `frames` frames, or else all."""
    return batches[:: max(1, sum(len(batch.frames) for batch in batches) // frames)]


def _searched(recogniser: HmmRecogniser, batch: Batch) -> list[tuple[Utterance, Lattice | NBest]]:
    seen, lattices = recogniser.lattices(batch)
    results: list[tuple[Utterance, Lattice | NBest]] = []
    for (utterance, frames), lattice in zip(seen, lattices, strict=True):
        if lattice and recogniser.rescoring_beam:
            near = pruned(lattice, recogniser.search_weights, _KEPT_BEAM)
            results.append((utterance, recogniser.rescored(frames, near)))
        elif lattice:
            results.append((utterance, recogniser.listed(frames, lattice, recogniser.list_size)))
    return results


def _lists(
    recogniser: HmmRecogniser, part: list[tuple[Utterance, Lattice | NBest]]
) -> list[tuple[Utterance, NBest]]:
    rest = recogniser.lexicon, recogniser.weights, recogniser.list_size
    return [
        (utterance, found if isinstance(found, NBest) else recogniser.decoder.nbest(found, *rest))
        for utterance, found in part
    ]
