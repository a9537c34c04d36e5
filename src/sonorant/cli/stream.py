"""Transcribe 16-bit mono PCM from standard input as it arrives, as lines of JSON."""

from argparse import ArgumentParser, Namespace

from sonorant import registry
from sonorant.cli.shared import add_settings, called


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder, or english")
    parser.add_argument("--rate", type=int, metavar="HZ", help="default: the model's")
    parser.add_argument("--grammar", metavar="FILE", help="JSGF, or a phrase on each line")
    parser.add_argument("--add-words", metavar="FILE", help="a lexicon for the grammar's words")
    parser.add_argument("--pause", type=float, metavar="SECONDS", help="that ends an utterance")
    add_settings(parser)


def execute(arguments: Namespace) -> int:
    return called(registry.command("stream-pcm"), arguments)
