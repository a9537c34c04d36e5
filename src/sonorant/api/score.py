"""`sonorant score`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sonorant import registry
from sonorant.api import StrPath, optional_path
from sonorant.evaluation.scores import Score

if TYPE_CHECKING:
    from sonorant.interfaces.commands import BoundaryScorer, Scorer

AnyTexts = StrPath | Mapping[Any, Any] | Sequence[Any]


def score(
    reference: AnyTexts,
    hypothesis: AnyTexts,
    *,
    against: AnyTexts | None = None,
    glm: StrPath | None = None,
    lenient: bool = False,
    characters: bool = False,
) -> Score:
    """Count word errors as sclite does, but without letter case, punctuation or notes.

    Both files are Kaldi's `text`, NIST's `trn` or HTK's MLF; or the hypothesis is a `ctm` and the
    reference an `stm` or `ctm`. The reference may also be transcribed DATA. An utterance without a
    hypothesis counts as deleted. `against` is a second hypothesis, for a paired test.

    Each may also be a dict by id, or all may be lists in one order, whose items are strings, lists
    of words or `Transcript`s.

    Examples:
        >>> sonorant.score(["one two three", "yes"], ["one too three", "yes"]).wer
        25.0
    """
    scorer: Scorer = registry.command("score")
    return scorer(
        reference,
        hypothesis,
        against=against,
        glm=optional_path(glm),
        lenient=lenient,
        characters=characters,
    )


def score_boundaries(reference: StrPath, hypothesis: StrPath) -> dict[str, dict[str, float]]:
    """Compare the times of `phones` and of `words` in two TextGrids, or two folders of them.

    Examples:
        >>> refined = sonorant.align("trained", "new/43", "refined")
        >>> plain = sonorant.align("trained", "new/43", "plain", settings={"refine": False})
        >>> sorted(sonorant.score_boundaries("refined", "plain"))
        ['phones', 'words']
    """
    scorer: BoundaryScorer = registry.command("score-boundaries")
    return scorer(Path(reference), Path(hypothesis))
