"""What part each character plays in a word, by its Unicode category and script.

The *shape* of a text has one ASCII code for each of its characters, so that a short regular
expression over the shape finds words in any script:

    a  a letter                        -  a hyphen, or a connector such as `_`
    9  a digit                         '  an apostrophe
    c  a letter of a script that is    :  another mark that may lie inside a word
       written without spaces          $  a currency sign
    m  a combining mark                %  a sign that follows a number
    i  an invisible or ignored one     !  any other punctuation, symbol or space
"""

import re
import unicodedata
from collections.abc import Callable

# Unicode files these with other punctuation and symbols, but they have these uses in words.
_APOSTROPHES = "'’‘`´′＇՚"
_HYPHENS = "-‐‑־֊"
_INNER_MARKS = ".:·‧&@*+=׳״"
_NUMBER_SIGNS = "%‰°٪％"
_ZERO_WIDTH_SPACE = "\u200b"
_TATWEEL = "\u0640"  # It only stretches an Arabic word.
_INTONATION_MARKS = "՛՜՞՟"  # Armenian writes these inside the word that they concern.
# Unicode calls these symbols: IPA's tone letters, rhotic hook and tacks, and other marks of tone.
_PHONETIC_SYMBOLS = re.compile("[\u02d2-\u02d7\u02de\u02e5-\u02ff\ua700-\ua721\ua789\ua78a]")
_UNSPACED_SCRIPTS = r"[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}]"
_PRESENTATION_FORMS = range(0xFB00, 0xFFF0)  # ligatures, and letters of full or half width
_TURKIC_LETTERS = frozenset("ıİğĞ")


class _Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it first meets it."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str:
        self[code] = self._rule(chr(code))
        return self[code]


def shape_of(text: str) -> str:
    return text.translate(_SHAPES)


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def folded(text: str, turkic: bool = False) -> str:
    """Return text in lower case, with plain apostrophes and hyphens, and nothing invisible.

    Unlike `str.casefold`, this keeps `ß` and `ς`. `I` becomes `ı` if the text is `turkic`, or has a
    letter which shows that it is.
    """
    if text.isascii() and not turkic:  # the common case, which needs no table
        return text.lower().replace("`", "'")
    if text.isascii() and not turkic:  # This saves time on a large lexicon.
        return text.lower().replace("`", "'")
    plain = composed(text.translate(_PLAIN_FORMS))
    if turkic or not _TURKIC_LETTERS.isdisjoint(plain):
        plain = plain.replace("I", "ı").replace("İ", "i")
    return composed(plain.lower())


def _shape(character: str) -> str:
    category = unicodedata.category(character)
    if character in _APOSTROPHES:
        return "'"
    if character in _HYPHENS or category == "Pc":
        return "-"
    if character in _INNER_MARKS:
        return ":"
    if character in _NUMBER_SIGNS:
        return "%"
    if character in _INTONATION_MARKS:
        return "i"
    if _PHONETIC_SYMBOLS.match(character):
        return "a"
    if category == "Sc":
        return "$"
    if category[0] in "PSZ" or category in ("Cc", "Me") or character == _ZERO_WIDTH_SPACE:
        return "!"
    if category == "Nd":
        return "9"
    return "a" if character.isascii() else _shape_beyond_ascii(character, category)


def _shape_beyond_ascii(character: str, category: str) -> str:
    import regex  # It knows scripts, which unicodedata does not. ASCII text never loads it.

    if category == "Cf" or character == _TATWEEL or regex.match(r"\p{DI}", character):
        return "i"
    if category[0] == "M" or regex.match(r"\p{Grapheme_Extend}", character):
        return "m"
    return "c" if regex.match(_UNSPACED_SCRIPTS, character) else "a"


def _plain_form(character: str) -> str:
    shape = _shape(character)
    if shape == "i":
        return ""
    if shape == "'":
        return "'"
    if character in _HYPHENS:
        return "-"
    if ord(character) in _PRESENTATION_FORMS and shape in "a9cm":
        letters = unicodedata.normalize("NFKC", character)
        return character if " " in letters else letters
    return character


_SHAPES = _Translation(_shape)
_PLAIN_FORMS = _Translation(_plain_form)
