"""Count word errors."""

import json
from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import called


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REF", help="Kaldi's text, a trn, MLF, stm or ctm file, or DATA")
    add("hypothesis", metavar="HYP", help="what was heard; a ctm file if REF has times")
    add("--against", metavar="HYP", help="another hypothesis, for a paired significance test")
    add("--glm", metavar="FILE", help="NIST's mapping rules, as hubscr applies them")
    add("--lenient", action="store_true", help="(words) are optional, and frag- matches any ending")
    add("--characters", action="store_true", help="count characters, not words")
    add("--by-speaker", action="store_true", help="print a table of speakers")
    add("--json", action="store_true", help="print the counts as JSON")


def execute(arguments: Namespace) -> int:
    from sonorant.evaluation.results import Table

    found = called(sonorant.score, arguments)
    counts, speakers = found.as_dict(), {name: e.as_dict() for name, e in found.speakers.items()}
    if arguments.json:
        more = {"speakers": speakers} if arguments.by_speaker else {}
        print(
            json.dumps(counts | more | ({"comparison": vars(c)} if (c := found.comparison) else {}))
        )
        return 0
    if arguments.by_speaker:
        print(
            Table(["speaker", *counts], [[name, *own.values()] for name, own in speakers.items()])
        )
    rate, units = ("CER", "characters") if arguments.characters else ("WER", "words")
    line = "{} {wer:.2f} %: {errors} errors in {words} {} ({substitutions} substitutions, "
    print((line + "{deletions} deletions, {insertions} insertions)").format(rate, units, **counts))
    if found.comparison:
        print(f"Against {arguments.against}: {found.comparison}")
    return 0
