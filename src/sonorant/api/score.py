"""`sonorant score`."""

from pathlib import Path
from typing import TYPE_CHECKING

from sonorant import registry
from sonorant.api import StrPath, optional_path
from sonorant.evaluation.scores import Score

if TYPE_CHECKING:
    from sonorant.interfaces.commands import BoundaryScorer, Scorer


def score(
    reference: StrPath,
    hypothesis: StrPath,
    *,
    against: StrPath | None = None,
    glm: StrPath | None = None,
    lenient: bool = False,
    characters: bool = False,
) -> Score:
    """Count word errors as sclite does, but without letter case, punctuation or notes.

    Both files are Kaldi's `text`, NIST's `trn` or HTK's MLF; or the hypothesis is a `ctm` and the
    reference an `stm` or `ctm`. The reference may also be transcribed DATA. An utterance without a
    hypothesis counts as deleted. `against` is a second hypothesis, for a paired test.
    """
    scorer: Scorer = registry.command("score")
    return scorer(
        Path(reference),
        Path(hypothesis),
        against=optional_path(against),
        glm=optional_path(glm),
        lenient=lenient,
        characters=characters,
    )


def score_boundaries(reference: StrPath, hypothesis: StrPath) -> dict[str, dict[str, float]]:
    """Compare the times of `phones` and of `words` in two TextGrids, or two folders of them."""
    scorer: BoundaryScorer = registry.command("score-boundaries")
    return scorer(Path(reference), Path(hypothesis))
