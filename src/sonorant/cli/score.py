"""Count word errors, or measure the errors of boundaries."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import sonorant
from sonorant.cli.shared import called

if TYPE_CHECKING:
    from sonorant.evaluation.scores import Score


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", help="Kaldi's text, a trn, MLF, stm or ctm file, or DATA")
    add("hypothesis", metavar="HYP", help="the hypotheses; a ctm file if REF has times")
    add("--against", metavar="HYP", help="another hypothesis, for a paired significance test")
    add("--glm", metavar="FILE", help="NIST's mapping rules, as hubscr applies them")
    add("--lenient", action="store_true", help="(words) are optional, and frag- matches any ending")
    add("--characters", action="store_true", help="count characters, not words")
    add("--boundaries", action="store_true", help="compare times in TextGrids, or folders of them")
    add("--by-speaker", action="store_true", help="print a table of speakers")
    add("--json", action="store_true", help="print the counts as JSON")


def execute(arguments: Namespace) -> int:
    if arguments.boundaries:
        return _boundaries(arguments)
    score = called(sonorant.score, arguments)
    if arguments.json:
        print(json.dumps(_figures(score, arguments.by_speaker)))
        return 0
    if arguments.by_speaker:
        from sonorant.evaluation.results import Table

        rows = [[name, *errors.as_dict().values()] for name, errors in score.speakers.items()]
        print(Table(["speaker", *score.as_dict()], rows))
    rate, units = ("CER", "characters") if arguments.characters else ("WER", "words")
    print(
        f"{rate} {score.wer:.2f} %: {score.errors} errors in {score.words} {units} "
        f"({score.substitutions} substitutions, {score.deletions} deletions, "
        f"{score.insertions} insertions)"
    )
    if score.comparison:
        print(f"Against {arguments.against}: {score.comparison}")
    return 0


def _boundaries(arguments: Namespace) -> int:
    from sonorant.evaluation.results import Table

    for flag in ("against", "glm", "lenient", "characters", "by_speaker"):
        if vars(arguments)[flag]:
            raise sonorant.SonorantError(f"--boundaries cannot take --{flag.replace('_', '-')}.")
    tiers = called(sonorant.score_boundaries, arguments)
    first, *_ = tiers.values()
    names = [name.replace("_", " ").replace("within", "% within") for name in first]
    rows = [[tier, *figures.values()] for tier, figures in tiers.items()]
    print(json.dumps(tiers) if arguments.json else Table(["tier", *names], rows))
    return 0


def _figures(score: "Score", by_speaker: bool) -> dict[str, object]:
    figures: dict[str, object] = dict(score.as_dict())
    if by_speaker:
        figures["speakers"] = {name: errors.as_dict() for name, errors in score.speakers.items()}
    if score.comparison:
        figures["comparison"] = score.comparison.as_dict()
    return figures
