"""Train a recogniser from transcribed audio."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_data, add_language, add_scheduler, add_work_flags, called


def declare(parser: ArgumentParser) -> None:
    add_data(parser)
    add_language(parser)
    parser.add_argument(
        "--text", metavar="FILE", action="append", default=[], help="more sentences for the LM"
    )
    parser.add_argument("--dev", metavar="DATA", help="for tuning; default: held-out speakers")
    parser.add_argument(
        "--system", metavar="NAME", help="default: sat, or tri with pretrained features"
    )
    parser.add_argument(
        "--rate", metavar="HZ", type=int, help="default: the recordings' usual rate, up to 16000"
    )
    add_work_flags(parser, "folder for the model")
    add_scheduler(parser)


def execute(arguments: Namespace) -> int:
    print_saved(called(sonorant.train, arguments), arguments.out)
    return 0


def print_saved(model: "sonorant.Model", out: str) -> None:
    print(f"Saved the {model.system} model in {out}")
    if model.held_out:
        line = "Held-out WER {wer:.1f} %, CER {cer:.1f} %, on {words} words that tuned its weights"
        print(line.format(**model.held_out))
