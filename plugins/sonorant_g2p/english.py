"""Reads English numerals, symbols and abbreviations aloud.

Text seldom settles how such a word was said, so each gets several readings, and the audio chooses.
A letter's name is written with a dot, as in CMUdict, where `a.` differs from the article `a`.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sonorant.interfaces.g2p import Lookup, Reading
from sonorant_g2p import numerals
from sonorant_g2p.abbreviations import (
    ABBREVIATIONS,
    BEFORE_NUMBERS,
    CURRENCIES,
    INNER_MARKS,
    MONTHS,
    SCALES,
    SYMBOLS,
    UNITS,
)
from sonorant_g2p.numerals import amount, in_turn, whole

_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MONTH_NAMES = {*MONTHS, *(month[:3] for month in MONTHS), "sept"}
_LONGEST_INITIALISM = 5
_LONGEST_WORD = 100  # characters; anything longer is not speech

_WHOLE = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)"
_AMOUNT = rf"(?:{_WHOLE}(?:\.\d+)?|(?<![^\W\d])\.\d+)"
_SIGN = f"[{''.join(CURRENCIES)}]"
_END = r"(?![^\W\d])"  # no letter follows
_MONEY = re.compile(rf"({_SIGN})({_AMOUNT})")
_OUTER_MARKS = ".,;:!?\"'“”‘’«»…*_"
# A lone `#` or `=` is more often a transcriber's mark than a word.
_SPOKEN = re.compile(
    rf"[&%+@×÷±§]|{_SIGN}|\w[\w.-]*(?:[&@+]\w[\w.-]*|\++|\.(?:com|org|net|edu|gov))|[@#]\w+|km/h|w/o"
)
_ROMAN = re.compile("(?=..)M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})|V|X")


@dataclass(frozen=True)
class English:
    """Numerals, years, ordinals, fractions, times, money, symbols and abbreviations in English."""

    def suits(self, lookup: Lookup) -> bool:
        return all(map(lookup, _NUMBER_WORDS))

    def unsplit(self, tokens: Sequence[str]) -> list[str]:
        stripped = (token.strip(_OUTER_MARKS) for token in tokens if not token.isalpha())
        return [word for word in stripped if len(word) <= _LONGEST_WORD and _SPOKEN.fullmatch(word)]

    def readings(self, words: Sequence[str]) -> list[list[Reading]]:
        plain = ["", *map(_plain, words), ""]
        # Capitals mark an initialism only in a sentence that also has small letters.
        has_case = not "".join(words).isupper()
        readings = []
        for before, word, after in zip(plain, plain[1:], plain[2:], strict=False):
            ways = _in_context(before.lower(), word.lower(), after.lower()) + _alone(word, has_case)
            distinct = dict.fromkeys(tuple(way.split()) for way in ways if way)
            readings.append(list(distinct)[: numerals.MOST_READINGS])
        return readings


def _plain(word: str) -> str:
    """Return a word with plain digits, hyphens and apostrophes, and without a final dot."""
    if not word.isascii():
        word = unicodedata.normalize("NFKC", re.sub("(?<=[0-9])(?=[¼-¾⅐-⅞])", " ", word))
        word = word.translate(str.maketrans("⁄−–‐’", "/---'"))
    return word.rstrip(".") if len(word) <= _LONGEST_WORD else ""


def _in_context(before: str, word: str, after: str) -> list[str]:
    """Return the readings that a word owes to its neighbours."""
    if (money := _MONEY.fullmatch(word)) and after in SCALES:
        return amount(money[2])
    if (money := _MONEY.fullmatch(before)) and word in SCALES:
        return in_turn([SCALES[word]], [*CURRENCIES[money[1]][1::-1], ""])
    if (day := re.fullmatch(r"([0-3]?\d)(st|nd|rd|th)?", word)) and _MONTH_NAMES & {before, after}:
        return in_turn(
            ["", "the"], numerals.ordinal(day[1]), ["", "of"] if after in MONTHS else [""]
        )
    if word in BEFORE_NUMBERS and after[:1].isdecimal():
        return [BEFORE_NUMBERS[word]]
    if word in UNITS and before[-1:].isdecimal():
        return UNITS[word].split("|")
    if before.isdecimal() and (parts := re.fullmatch(r"(\d)/(\d\d?)", word)):
        return in_turn(["and"], numerals.fraction(*parts.groups())[:2])
    return []


def _alone(word: str, has_case: bool) -> list[str]:
    """Return the readings that a word has in any context."""
    readings = ABBREVIATIONS.get(word.lower(), "").split("|")
    if word.isalpha():
        if _ROMAN.fullmatch(word) and (has_case or not word.strip("IVX")):
            number = str(numerals.roman_value(word))
            readings += [whole(number)[0], *in_turn(["the", ""], numerals.ordinal(number)[:1])]
        if has_case and word.isupper() and 1 < len(word) <= _LONGEST_INITIALISM:
            readings.append(_spelled(word))
    elif word.lower() not in ABBREVIATIONS and re.search(rf"[\d{''.join(SYMBOLS)}]|\w[./]\w", word):
        readings += _in_pieces(word) + (numerals.digits(word) if word.isdecimal() else [])
    return readings


def _in_pieces(word: str) -> list[str]:
    """Read a word from left to right, each time by the first rule that fits."""
    pieces, place = [], 0
    while place < len(word):
        for pattern, read in _RULES:
            if match := pattern.match(word, place):
                pieces.append(list(dict.fromkeys(read(*match.groups("")))))
                place = match.end()
                break
        else:
            place += 1
    return in_turn(*pieces)


def _spelled(letters: str) -> str:
    return " ".join(f"{letter}." for letter in letters.lower())


def _letters(letters: str) -> list[str]:
    """The letters of `MP3` are spelled, but those of `COVID-19` may be a word."""
    if len(letters) == 1 or not re.search("[aeiouy']", letters, re.IGNORECASE):
        return [_spelled(letters)]
    may_be_spelled = len(letters) <= (_LONGEST_INITIALISM if letters.isupper() else 3)
    return [letters.lower(), _spelled(letters)] if may_be_spelled else [letters.lower()]


def _money(sign: str, numeral: str, scale: str = "") -> list[str]:
    unit, units, cent, cents = CURRENCIES[sign]
    if scale:
        return in_turn(amount(numeral), [SCALES[scale.lower()]], [units, unit, ""])
    major, _, minor = numeral.partition(".")
    if len(minor) not in (0, 2):
        return in_turn(amount(numeral), [units, ""])
    counts = ["one", "a"] if major == "1" else whole(major or "0")
    # The singular is also that of `a $5 bill`.
    large = in_turn(counts, [unit] if major == "1" else [units, unit])
    if not minor.strip("0"):
        return [*large, counts[0]]
    count = numerals.cardinal(int(minor))
    small = in_turn(count, [cent if minor == "01" else cents])
    if not major.strip("0"):
        return small + count
    short = in_turn([large[0], counts[0], *large[1:2]], [numerals.pair(int(minor))])
    return [*in_turn(large[:1], ["and", ""], small), *short, *in_turn(amount(numeral)[:1], [units])]


def _date(first: str, second: str, third: str) -> list[str]:
    """The month may come before the day or after it, unless the year comes first."""
    if len(first) == 4:
        year, orders = first, [(second, third)]
    else:
        year, orders = third, [(first, second), (second, first)]
    days = []
    for month, day in orders:
        if 1 <= int(month) <= 12 and 1 <= int(day) <= 31:
            name, nth = MONTHS[int(month) - 1], numerals.ordinal(day)[0]
            days += [f"{name} {nth}", f"the {nth} of {name}", f"{nth} of {name}"]
    as_numbers = in_turn(*(whole(part.lstrip("0") or "0")[:1] for part in (first, second, third)))
    return as_numbers + in_turn(days, whole(year)[:2])


def _time(hour: str, minute: str) -> list[str]:
    return numerals.clock(int(hour), int(minute))


def _mixed_fraction(units: str, numerator: str, denominator: str) -> list[str]:
    return in_turn(whole(units)[:1], ["and"], numerals.fraction(numerator, denominator)[:2])


def _telephone(number: str) -> list[str]:
    groups = re.findall(r"\d+", number)
    return in_turn(*(numerals.digits(group) + whole(group) for group in groups))


def _decade(numeral: str) -> list[str]:
    readings = [numerals.plural(whole(numeral)[0])]
    return readings + _unit(numeral, "s") if len(numeral) < 3 else readings


def _unit(numeral: str, unit: str) -> list[str]:
    return in_turn(amount(numeral), [*UNITS[unit.lower()].split("|"), _spelled(unit)])


def _alternatives(text: str) -> Callable[[], list[str]]:
    return lambda: text.split("|")


_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
_PATTERNS: dict[str, Callable[..., list[str]]] = {
    rf"({_SIGN})({_AMOUNT})(?:-?({'|'.join(SCALES)}){_END})?": _money,
    rf"({_AMOUNT})({_SIGN})(?!\d)": lambda numeral, sign: _money(sign, numeral),
    r"(\d{4})[-/](\d\d)[-/](\d\d)(?!\d)": _date,
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?![-/.]?\d)": _date,
    r"((?:\d+[-.])*\d{3}-\d{4}|\d+(?:-\d+){2,})(?!\d)": _telephone,
    r"([01]?\d|2[0-4]):([0-5]\d)(?!\d)": _time,
    r"(1?\d)\.([0-5]\d)(?=[ap]\.?m)": _time,
    r"(\d+)[ -](\d)/(\d\d?)(?!\d)": _mixed_fraction,
    r"(\d{1,3})/(\d{1,3})(?!\d)": numerals.fraction,
    rf"({_WHOLE})(?:st|nd|rd|th){_END}": numerals.ordinal,
    rf"(\d+)'?s{_END}": _decade,
    rf"({_AMOUNT})({_UNIT}){_END}": _unit,
    rf"(?<=[\d°])({_UNIT}){_END}": lambda unit: [*UNITS[unit.lower()].split("|"), _spelled(unit)],
    r"(?<=\d)\.(?=\d)": _alternatives("point|dot|"),
    rf"({_AMOUNT})": amount,
    r"^-(?=[\d.$£€])": _alternatives("minus|negative|"),
    rf"(?<=[\d%])-(?=\d|{_SIGN})": _alternatives("to||through"),
    r"([^\W\d_]+(?:'[^\W\d_]+)?)": _letters,
    rf"([{''.join(SYMBOLS)}])": lambda symbol: SYMBOLS[symbol].split("|"),
    r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)": _alternatives(""),
    r"([./_:-])": lambda mark: INNER_MARKS[mark].split("|"),
}
_RULES = [(re.compile(pattern, re.IGNORECASE), read) for pattern, read in _PATTERNS.items()]
