"""Says which text `align` took for notes, since words in brackets may have been spoken."""

import logging
from collections.abc import Sequence

from sonorant.data.words import is_note
from sonorant.errors import listing
from sonorant.interfaces.annotations import Result

log = logging.getLogger("sonorant")


def report_notes(results: Sequence[Result]) -> None:
    """The longest come first, as they are the likeliest to be speech."""
    words = dict.fromkeys(word for utterance, _ in results for word in utterance.words or ())
    if notes := sorted(filter(is_note, words), key=len, reverse=True):
        log.warning(
            "Took these for notes, which are aligned as noise, or left out if nothing is heard: "
            "%s. Remove the brackets from any that was spoken.",
            listing(note.replace("_", " ") for note in notes),
        )
