"""The one error that users see, and helpers for wording it."""

from collections.abc import Iterable


class SonorantError(ValueError):
    """Bad input. The message names the place, the cause and the remedy."""

    @property
    def messages(self) -> list[str]:
        """This message, and those of any further faults in the same file."""
        return [str(self), *getattr(self, "__notes__", ())]


class SetupError(SonorantError):
    """Something that every utterance needs is wrong, so it is reported once and stops the work."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them."""
    import difflib

    names = sorted(known)
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {listing(names, 30)}."


def listing(items: Iterable[str], most: int = 10) -> str:
    """Join the first `most` items and count the rest."""
    names = list(items)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
