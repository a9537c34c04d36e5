"""What the hybrid could do with the true transcript or the true segmentation."""

from dataclasses import dataclass, replace

from sonorant_recipes.dissertation import FIRST, OWN, SOURCE
from sonorant_recipes.experiments.outcome import Outcome
from sonorant_recipes.experiments.recognition import Experiment

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.lattice import Lattice, NBest
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.evaluation.results import Section, Table
from sonorant.interfaces.systems import System
from sonorant_systems.recogniser import HmmRecogniser, bundled
from sonorant_systems.rescorer import SegmentRescorer

_PUBLISHED = (
    ("11.9", "11.0", "41.6", "40.6"),
    ("12.0", "11.8", "42.3", "42.1"),
    (None, "3.3", None, "5.8"),
    ("11.9", "9.1", "38.6", "38.1"),
)


@dataclass(frozen=True)
class _Informed(HmmRecogniser):
    """A recogniser that may look at each utterance's transcript."""

    true_words: bool = False
    true_segments: bool = False

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        features, lattices = self.searcher.lattices(batch)
        _, truths = self.searcher.scored_references(batch)
        return [
            Transcript(self._ranked(frames, lattice, truth), self.ranking.weights, batch.shift)
            if lattice
            else None
            for (_, frames), lattice, truth in zip(features, lattices, truths, strict=True)
        ]

    def _ranked(self, frames: Array, lattice: Lattice, truth: NBest | None) -> NBest:
        nbest = self.searcher.nbest(lattice, self.ranking.nbest)
        if truth and self.true_words and isinstance(self.lm, NGramModel):
            scores = truth.scores["lm"] + self.lm.log_probability(truth.words[0])
            nbest = nbest.extended(truth.with_score("lm", scores))
        for rescorer in self.ranking.rescorers:
            if truth and self.true_segments and isinstance(rescorer, SegmentRescorer):
                nbest = rescorer.rescore_on(frames, nbest, truth.segments)
            else:
                nbest = rescorer.rescore(frames, nbest)
        return self.ranking.combiner.rank(nbest, self.ranking.weights)


def informed(
    experiment: Experiment, system: System, words: bool = False, segments: bool = False
) -> Outcome:
    """Decode with the true `words` added to each list, on the true `segments`, or both."""
    models = []
    for model in experiment.models(system):
        fair = bundled(model.recogniser)
        parts = fair.acoustics, fair.language, fair.search, fair.ranking
        recogniser = _Informed(*parts, true_words=words, true_segments=segments)
        models.append(replace(model, recogniser=recogniser))
    return experiment.decode(models)


@dataclass(frozen=True)
class Oracles:
    """The four oracle experiments."""

    def run(self, experiment: Experiment) -> Section:
        hmm, first, resegmenting = map(experiment.system, ("tri", FIRST, OWN))
        plain = [experiment.outcome(system).total.wer for system in (hmm, first, resegmenting)]
        with_words = [
            informed(experiment, system, words=True).total.wer for system in (hmm, resegmenting)
        ]
        with_both = informed(experiment, first, words=True, segments=True).total.wer
        rows: list[list[object]] = [
            ["1. N-best", "first hypothesis", plain[0], plain[1]],
            ["2. N-best", "each one's own", plain[0], plain[2]],
            ["3. N-best + reference", "reference", None, with_both],
            ["4. N-best + reference", "each one's own", *with_words],
        ]
        rows = [[*row, *figures] for row, figures in zip(rows, _PUBLISHED, strict=True)]
        sources = SOURCE, "dissertation, on Switchboard"
        columns = ["transcripts", "segmentation", "HMM", "SVM"]
        columns += [f"{model}: {source}" for source in sources for model in ("HMM", "SVM")]
        text = (
            f"WER % on {experiment.label}. Rows 3 and 4 look at the test transcripts, so they are "
            "bounds, not results. Our lists keep the search's own scores, so the HMM ranks them "
            "alike in rows 1 and 2."
        )
        return Section("Oracle experiments", text, [Table(columns, rows)])
