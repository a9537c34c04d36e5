"""Transcribe audio with a trained model."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import MODEL_HELP, add_data, add_work_flags, called, list_faults


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_data(parser)
    add_work_flags(parser, "folder for text and ctm")
    words = parser.add_argument_group("other words").add_argument
    words("--grammar", metavar="FILE", help="JSGF, or a phrase on each line; the rest is rejected")
    words("--lexicon", metavar="FILE", help="replaces the model's")
    words("--add-words", metavar="FILE", help="a lexicon of words to add or correct")
    words("--lm", metavar="ARPA", help="replaces the model's")
    words("--rescore-lm", metavar="ARPA", help="a larger model, for the lattices")
    more = parser.add_argument_group("further output").add_argument
    more("--nbest", type=int, metavar="N", help="the N best hypotheses")
    more("--phones", action="store_true", help="the phones of the words")
    more("--textgrid", action="store_true", help="a TextGrid, for short recordings too")
    formats = "elan, srt, vtt, csv, or lattices for kaldi or htk; may be repeated"
    more("--export", action="append", metavar="NAME", help=formats)
    other = parser.add_argument_group("from other programs").add_argument
    other("--lattices", metavar="PATH", nargs="+", default=[], help="Kaldi's or HTK's, to rescore")
    other("--words", metavar="FILE", help="the words.txt of Kaldi's lattices")
    other("--log-likelihoods", action="store_true", help="DATA has a score for each pdf")


def execute(arguments: Namespace) -> int:
    return list_faults(called(sonorant.decode, arguments).faults)
