"""What channels' names say: the coil and axis of each, and which coils are on lips and tongue."""

import re
from collections.abc import Iterable

# An axis follows a separator, as in tt_x and mngu0's T1_py, or a short name, as in TTx.
_COIL_AND_AXIS = re.compile(r"(.+?)[_ .-]p?([xyz])|(\w{2,3})([xyz])", re.IGNORECASE)
_UPPER_LIP = re.compile(r"ul|(u|up|upper)[_ .-]?lip|lip[_ .-]?(up|upper)", re.IGNORECASE)
_LOWER_LIP = re.compile(r"ll|(l|lo|low|lower)[_ .-]?lip|lip[_ .-]?(low|lower)", re.IGNORECASE)
_TONGUE = re.compile(r"t[tbdmr\d]|tb[lo]|tongue.*", re.IGNORECASE)

Coils = dict[str, dict[str, int]]  # For each coil, the column of each of its axes.


def coils_of(channels: Iterable[str]) -> Coils:
    """Group the channels that name an axis by their coil."""
    coils: Coils = {}
    for column, channel in enumerate(channels):
        if match := _COIL_AND_AXIS.fullmatch(channel):
            coil, axis = filter(None, match.groups())
            coils.setdefault(coil, {})[axis.lower()] = column
    return coils


def lips(coils: Iterable[str]) -> tuple[str, str] | None:
    """Return the coils of the upper and the lower lip, if both are named."""
    upper, lower = (next(filter(p.fullmatch, coils), None) for p in (_UPPER_LIP, _LOWER_LIP))
    return (upper, lower) if upper and lower else None


def tongue(coils: Iterable[str]) -> list[str]:
    return list(filter(_TONGUE.fullmatch, coils))
