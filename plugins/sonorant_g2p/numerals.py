"""The ways in which English speakers say numerals. A reading is words with spaces between them."""

import re
from collections.abc import Iterable
from itertools import product

_ONES = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {10**12: "trillion", 10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_DENOMINATORS = {"2": ("half", "halves"), "4": ("quarter", "quarters")}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}
_LONGEST = 15  # digits; a longer numeral is only read digit by digit
MOST_READINGS = 12


def in_turn(*parts: Iterable[str]) -> list[str]:
    """Return the readings that take one of each of `parts`, those with early choices first."""
    ranked = [(0, "")]
    for part in parts:
        pairs = product(ranked, enumerate(part))
        longer = [(cost + rank, f"{start} {words}") for (cost, start), (rank, words) in pairs]
        ranked = sorted(longer, key=lambda pair: pair[0])[:MOST_READINGS]
    return [" ".join(reading.split()) for _, reading in ranked]


def cardinal(number: int) -> list[str]:
    """123 is `one hundred twenty three`, also with `and`, and with `a` for `one`."""
    plain = list(dict.fromkeys([_cardinal(number, " "), _cardinal(number, " and ")]))
    return plain + [f"a {r[4:]}" for r in plain if r.startswith("one ")]


def _cardinal(number: int, link: str) -> str:
    for size, name in _SCALES.items():
        if number >= size:
            count, rest = divmod(number, size)
            start = f"{_cardinal(count, link)} {name}"
            return start + (link if rest < 100 else " ") + _cardinal(rest, link) if rest else start
    if number < 20:
        return _ONES[number]
    tens, ones = divmod(number, 10)
    return f"{_TENS[tens - 2]} {_ONES[ones]}" if ones else _TENS[tens - 2]


def digits(numeral: str) -> list[str]:
    """007 is `zero zero seven`, `oh oh seven` or `double oh seven`."""
    plain = " ".join(_ONES[int(digit)] for digit in numeral)
    with_oh = plain.replace("zero", "oh") if len(numeral) > 1 else plain
    doubled = re.sub(r"\b(\w+) \1\b", r"double \1", with_oh)
    return list(dict.fromkeys([plain, with_oh, doubled]))


def pair(number: int) -> str:
    """Return the last two digits of a year or a time."""
    return f"oh {_ONES[number]}" if number < 10 else cardinal(number)[0]


def in_hundreds(number: int) -> list[str]:
    """1990 is `nineteen ninety` or `nineteen hundred (and) ninety`; 747 is `seven forty seven`."""
    hundreds, rest = divmod(number, 100)
    if not 0 < hundreds < 100 or number % 1000 == 0:
        return []
    start = cardinal(hundreds)[0]
    if not rest:
        return [f"{start} hundred"]
    full = in_turn([f"{start} hundred"], ["", "and"], cardinal(rest)) if hundreds % 10 else []
    return [f"{start} {pair(rest)}", *full]


def whole(numeral: str) -> list[str]:
    """Read digits that may be an amount, a year or a code. Commas make them an amount."""
    bare = numeral.replace(",", "")
    if len(bare) > _LONGEST:
        return digits(bare)
    number = int(bare)
    if bare == "0":
        return ["zero", "oh", "nought"]
    if bare.startswith("0"):
        return digits(bare) + cardinal(number)
    if "," in numeral or number < 100:
        return cardinal(number) + [r for r in in_hundreds(number) if "hundred" in r]
    if 1100 <= number < 2000 or 2010 <= number < 2100:
        return [*in_hundreds(number)[:1], *cardinal(number), *in_hundreds(number), *digits(bare)]
    return cardinal(number) + in_hundreds(number) + digits(bare)


def amount(numeral: str) -> list[str]:
    """Read a numeral that may have a decimal point."""
    units, point, decimals = numeral.partition(".")
    if not point:
        return whole(units)
    starts = whole(units) if units.strip("0") else ["zero", "", "nought", "oh"]
    ends = digits(decimals) + (["oh"] if decimals == "0" else [])
    if len(decimals) == 2 and decimals[0] != "0":
        ends += cardinal(int(decimals))
    readings = in_turn(starts, ["point"], ends)
    if decimals == "5" and units.strip("0"):
        readings.insert(1, f"{starts[0]} and a half")
    return readings


def ordinal(numeral: str) -> list[str]:
    bare = numeral.replace(",", "")
    readings = digits(bare) if len(bare) > _LONGEST else cardinal(int(bare))
    ordinals = [re.sub(r"\w+$", _ordinal_word, reading) for reading in readings]
    return [reading.removeprefix("a ") for reading in ordinals]


def _ordinal_word(word: re.Match[str]) -> str:
    return _ORDINALS.get(word[0]) or re.sub("y$", "ie", word[0]) + "th"


def plural(reading: str) -> str:
    """`nineteen ninety` becomes `nineteen nineties`."""
    return re.sub("x$", "xe", re.sub("y$", "ie", reading)) + "s"


def fraction(numerator: str, denominator: str) -> list[str]:
    """3/4 is `three quarters` or `three fourths`. It may also be a score, a ratio or a date."""
    singular, several = _DENOMINATORS.get(denominator, (None, None))
    ordinals = [] if denominator in ("1", "2") else ordinal(denominator)[:1]
    if numerator == "1":
        article = "an" if denominator in ("8", "11", "18") else "a"
        parts = in_turn(["one", article, ""], filter(None, [singular, *ordinals]))
    else:
        parts = in_turn(whole(numerator)[:1], filter(None, [several, *map(plural, ordinals)]))
    links = ["", "over", "out of", "slash"]
    as_numbers = in_turn(whole(numerator)[:1], links, whole(denominator)[:1])
    return parts + as_numbers if int(numerator) < int(denominator) else as_numbers + parts


def clock(hour: int, minute: int) -> list[str]:
    """3:45 is `three forty five` or `quarter to four`."""
    hours = list(dict.fromkeys([cardinal(hour)[0], cardinal(hour % 12 or 12)[0]]))
    if not minute:
        return in_turn(hours, ["o'clock", "", "hundred"])
    distance = min(minute, 60 - minute)
    spans = {15: ["quarter", "a quarter"], 30: ["half"]}.get(distance, cardinal(distance))
    nearest = f"past {hours[-1]}" if minute <= 30 else f"to {cardinal(hour % 12 + 1)[0]}"
    return in_turn(hours, [pair(minute)]) + in_turn(spans, [nearest])


def roman_value(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < following else value for value, following in pairs)
