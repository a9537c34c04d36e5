"""How much of the truth the first pass keeps, in lattices and in lists."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sonorant_recipes.experiments.recognition import Experiment

from sonorant.asr.front_end import extract_batches
from sonorant.asr.recordings import open_recordings
from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.evaluation.results import Section, Table
from sonorant.evaluation.wer import errors_of_each
from sonorant.lattices.oracle import oracle_errors
from sonorant.lattices.paths import pruned
from sonorant_systems.recogniser import HmmRecogniser, bundled

_SIZES, _BEAMS = (1, 10, 100, 1000), (2.0, 4.0, 6.0, 10.0)


@dataclass(frozen=True)
class LatticeOracles:
    """The errors of the best hypothesis in lists and lattices of several sizes."""

    def run(self, experiment: Experiment) -> Section:
        workspace, totals = experiment.workspace, np.zeros((len(_SIZES) + len(_BEAMS), 4))
        models = experiment.models(experiment.system("tri"))
        for model, split in zip(models, experiment.splits, strict=True):
            batches = extract_batches(
                workspace, model.front_end, open_recordings(split.test, {}), {}
            )
            totals += workspace.total(partial(_counts, bundled(model.recogniser)), batches)
        names = [*(f"{n}-best list" for n in _SIZES), *(f"lattice, beam {b:g}" for b in _BEAMS)]
        rows = [
            [name, 100 * errors / max(words, 1), links / seconds or None]
            for name, (errors, words, links, seconds) in zip(names, totals.tolist(), strict=True)
        ]
        text = f"Bounds for tri on {experiment.label}: the choices look at the test transcripts."
        table = Table(["kept", "oracle WER %", "links a second"], rows)
        return Section("Lists and lattices", text, [table])


def _counts(recogniser: HmmRecogniser, batch: Batch) -> Array:
    """Return rows of errors, words, links and seconds."""
    totals, lexicon = np.zeros((len(_SIZES) + len(_BEAMS), 4)), recogniser.lexicon
    for (utterance, frames), lattice in zip(
        batch, recogniser.searcher.lattices(batch)[1], strict=True
    ):
        reference = lexicon.vocabulary.tokenise(utterance.words or ())
        totals += [0 if lattice else len(reference), len(reference), 0, len(frames) * batch.shift]
        if lattice:
            errors = errors_of_each(reference, recogniser.searcher.nbest(lattice, _SIZES[-1]).words)
            totals[: len(_SIZES), 0] += [errors[:size].min() for size in _SIZES]
            for row, beam in zip(totals[len(_SIZES) :], _BEAMS, strict=True):
                near = pruned(lattice, recogniser.search.weights, beam)
                row += [oracle_errors(near, lexicon.encode(reference)), 0, len(near.links), 0]
    return totals
