"""Train, prune and measure n-gram language models."""

import json
from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_settings, called

_TEXT = "files with a sentence on each line, or transcribed DATA"
_SIZE = "most n-grams to keep"


def declare(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION", dest="action")
    train = actions.add_parser("train", help="learn a model from text")
    train.add_argument("text", metavar="TEXT", nargs="+", help=_TEXT)
    train.add_argument("--lexicon", metavar="FILE", help="the vocabulary; default: the text's")
    train.add_argument("--size", type=int, metavar="N", help=_SIZE)
    prune = actions.add_parser("prune", help="make a model smaller")
    prune.add_argument("lm", metavar="ARPA")
    prune.add_argument("--size", type=int, metavar="N", required=True, help=_SIZE)
    for writer in (train, prune):
        writer.add_argument("--out", required=True, help="an ARPA file; gzipped if it ends in .gz")
        add_settings(writer)
    measure = actions.add_parser("perplexity", help="measure how well a model predicts text")
    measure.add_argument("lm", metavar="ARPA")
    measure.add_argument("text", metavar="TEXT", nargs="+", help=_TEXT)
    measure.add_argument("--json", action="store_true", help="print the figures as JSON")


def execute(arguments: Namespace) -> int:
    if arguments.action == "perplexity":
        figures = vars(sonorant.lm_perplexity(arguments.lm, arguments.text))
        line = (
            "Perplexity {perplexity:.2f} on {words} words in {sentences} sentences, "
            "leaving out {unknown} unknown words"
        )
        print(json.dumps(figures) if arguments.json else line.format(**figures))
        return 0
    lm = called(sonorant.lm_train if arguments.action == "train" else sonorant.lm_prune, arguments)
    counts = ", ".join(f"{len(grams)} {n}-grams" for n, grams in enumerate(lm.grams, 1))
    print(f"Wrote {counts} to {arguments.out}")
    return 0
