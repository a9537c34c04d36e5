"""Find the times of the words and phones of transcribed audio."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import sonorant
from sonorant.cli.shared import add_data, add_work_flags, called, list_faults
from sonorant.errors import listing


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model's folder")
    add_data(parser)
    parser.add_argument("--lexicon", metavar="FILE", help="words to add to the model's, or correct")
    formats = "also write elan, srt, vtt, csv, kaldi (ali.gz) or htk (MLFs); may be repeated"
    parser.add_argument("--export", action="append", metavar="NAME", help=formats)
    add_work_flags(parser, "folder for the TextGrids and ctm")


def execute(arguments: Namespace) -> int:
    aligned = called(sonorant.align, arguments)
    print(f"Aligned {len(aligned.transcripts)} utterances in {arguments.out}")
    if aligned.flagged:
        print(
            f"Flagged {len(aligned.flagged)} whose transcripts probably do not match: "
            f"{listing(aligned.flagged)}. See {Path(arguments.out, 'flagged.csv')}, "
            "and listen in review.html beside it."
        )
    return list_faults(aligned.faults)
