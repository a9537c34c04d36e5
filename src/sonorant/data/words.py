"""The one tokeniser, which matches transcripts and language models to a vocabulary."""

import unicodedata
from collections.abc import Iterable

UNKNOWN = "<unk>"
SENTENCE_START, SENTENCE_END = "<s>", "</s>"
_MARKERS = (SENTENCE_START, SENTENCE_END, "<sil>")
_PUNCTUATION = '.,;!?"“”„«»…¿¡()。、，'
# These are letters in some orthographies, so they go only where a known word remains.
_SOMETIMES_LETTERS = ":'‘-–—"


def composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def folded(word: str) -> str:
    return composed(word).casefold().replace("’", "'")


class Vocabulary:
    """Finds the listed spelling of a token, changing it no more than is needed to match."""

    def __init__(self, words: Iterable[str]) -> None:
        self._exact = dict.fromkeys(words)
        self._folded = {folded(word): word for word in reversed(self._exact)}
        self._spoken: dict[str, str] = {}

    def match(self, token: str) -> str | None:
        token = composed(token)
        for edges in ("", _PUNCTUATION, _PUNCTUATION + _SOMETIMES_LETTERS):
            bare = token.strip(edges)
            if bare in self._exact:
                return bare
            if word := self._folded.get(folded(bare)):
                return word
        return None

    def tokenise(self, tokens: Iterable[str]) -> tuple[str, ...]:
        """Return the words of a transcript. Unlisted ones lose their punctuation and case."""
        known = self._spoken
        return tuple(filter(None, (known.get(token) or self._learnt(token) for token in tokens)))

    def _learnt(self, token: str) -> str:
        word = self.match(token) or _unlisted(token)
        self._spoken[token] = word = "" if folded(word) in _MARKERS else word
        return word


def _unlisted(token: str) -> str:
    has_letters = token.strip(_PUNCTUATION + _SOMETIMES_LETTERS)
    return folded(token).strip(_PUNCTUATION) if has_letters else ""


def as_id(name: str) -> str:
    """Return a name without spaces. Bytes of a file's name that are not UTF-8 become escapes."""
    return "_".join(composed(name).encode(errors="backslashreplace").decode().split())
