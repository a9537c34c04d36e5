"""Find the times of the words and phones of transcribed audio."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import sonorant
from sonorant.cli.shared import MODEL_HELP, add_data, add_work_flags, called, list_faults
from sonorant.errors import listing


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    add_data(parser)
    parser.epilog = (
        "Put each transcript beside its recording, under the same name: talk.wav has talk.txt, "
        ".lab, .TextGrid or .eaf. For example: sonorant align english talk.wav --out aligned"
    )
    parser.add_argument("--lexicon", metavar="FILE", help="words to add to the model's, or correct")
    formats = "also write elan, srt, vtt, csv, kaldi (ali.gz) or htk (MLFs); may be repeated"
    parser.add_argument("--export", action="append", metavar="NAME", help=formats)
    add_work_flags(parser, "folder for the TextGrids and ctm")


def execute(arguments: Namespace) -> int:
    aligned = called(sonorant.align, arguments)
    if count := len(aligned.transcripts):
        print(f"Aligned {count} {'utterance' if count == 1 else 'utterances'} in {arguments.out}")
    if wrong := [key for key, doubt in aligned.flagged.items() if doubt > 1]:
        print(f"The transcript probably does not match the speech in {listing(wrong)}.")
    if aligned.flagged:
        print(f"See {Path(arguments.out, 'flagged.csv')}, and listen in review.html beside it.")
    return list_faults(aligned.faults)
