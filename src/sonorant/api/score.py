"""`sonorant score`."""

import logging
from pathlib import Path

from sonorant.api import StrPath
from sonorant.errors import SonorantError, listing
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats.table import read_transcripts

log = logging.getLogger("sonorant")


def score(reference: StrPath, hypothesis: StrPath) -> Errors:
    """Count the word errors between two transcript files, in Kaldi's or NIST's `trn` form.

    Letter case and punctuation are ignored. An utterance without a hypothesis counts as deleted.
    """
    said, heard = read_transcripts(Path(reference)), read_transcripts(Path(hypothesis))
    if extra := sorted(heard.keys() - said.keys()):
        raise SonorantError(
            f"{hypothesis} has utterances that {reference} lacks: {listing(extra)}. "
            "Give the reference first, and check that both use the same ids."
        )
    if missing := sorted(said.keys() - heard.keys()):
        log.warning("%s lacks %s. Their words count as deleted.", hypothesis, listing(missing))
    total = sum((count_errors(words, heard.get(key, ())) for key, words in said.items()), Errors())
    if not total.words:
        raise SonorantError(f"{reference} has no words. Give lines of an id and then its words.")
    return total
