"""What the labels of a CTC network spell, and its outputs as the search reads them.

A token is the text of a label, with a leading space if it starts a word. So the word separator of
a character model is " ", SentencePiece's `▁the` and WordPiece's `the` are " the", and `##s` is "s".
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.characters import folded
from sonorant.errors import SonorantError
from sonorant.numerics import kernel

BLANK = 0  # This is the first token, wherever the blank is among the labels.
_FLOOR = -200.0  # No log probability is lower, so that some path always fits.
_SPECIAL = re.compile(r"<[^\s<>]+>|\[[^\s\[\]]+\]|⁇")
_BLANK_NAMES = re.compile(r"|[<\[](pad|blank|blk|b|eps|epsilon|ctc_blank)[>\]]", re.IGNORECASE)
_MARKS = '-–—.,;:!?"()[]«»“”„…¿¡。，、？！؟،।'
_NEGLIGIBLE = 16.0  # A label this far below the best adds nothing to a sum in float32.
_BYTE_LABEL = re.compile(r"<0x([0-9A-Fa-f]{2})>")
_FIRST_BYTE = 0xF700  # Until a word is whole, each byte above ASCII is a private-use character.
_BYTES = re.compile("[\\uf780-\\uf7ff]+")
_SPACE_NAMES = ("<space>", "<spc>", "[space]")


class Alphabet:
    """The distinct `tokens` of some labels. Those that spell nothing, like `<s>`, are blanks."""

    def __init__(self, labels: Sequence[str] | Mapping[str, int]) -> None:
        self.labels = _listed(labels)
        texts = _tokens(self.labels)
        self.tokens = tuple(dict.fromkeys(["", *texts]))
        if not "".join(self.tokens).strip():
            raise SonorantError("No label spells anything. Give the network's letters or pieces.")
        numbers = {token: n for n, token in enumerate(self.tokens)}
        self._token_of_column = np.array([numbers[text] for text in texts], np.int64)
        self.longest = max(map(len, self.tokens))
        self.letters = frozenset("".join(map(folded, self.tokens)))
        self.space = numbers.get(" ")
        self.starts_word = np.array([token.startswith(" ") for token in self.tokens])
        self.has_markers = any(token[1:] and token[0] == " " for token in self.tokens)
        self._has_marks = not set(_MARKS).isdisjoint("".join(self.tokens))

    @property
    def parts_words(self) -> bool:
        """Whether any token marks the edge of a word, as none does in Chinese."""
        return bool(self.starts_word.any())

    @cached_property
    def by_spelling(self) -> dict[str, list[int]]:
        """The tokens that have each text, whatever their case."""
        tokens = defaultdict(list)
        for number, token in enumerate(self.tokens[1:], 1):
            tokens[folded(token)].append(number)
        return dict(tokens)

    @cached_property
    def punctuation(self) -> list[int]:
        """The tokens that are neither part of a word nor only a space."""
        return [n for n, token in enumerate(self.tokens) if token.strip() and not bare(token)]

    @cached_property
    def has_both_cases(self) -> bool:
        letters = "".join(self.tokens)
        return letters not in (letters.lower(), letters.upper())

    def bare_words(self, words: Sequence[str]) -> list[str]:
        """Return `bare` of each word that the tokens spell, quickly if none has punctuation."""
        if self._has_marks:
            return list(map(bare, words))
        return folded("\n".join(words)).split("\n")

    def log_probabilities(self, outputs: Any) -> Array:
        """Return float32 (T, tokens) from (T, labels) logits, or probabilities or their logs."""
        matrix = self._matrix(outputs)
        if matrix.size and matrix.min() >= 0 and np.allclose(matrix.sum(axis=1), 1, atol=0.02):
            with np.errstate(divide="ignore"):
                matrix = np.log(matrix)
        scores = np.full((len(matrix), len(self.tokens)), _FLOOR, np.float32)
        if (frame := _log_softmax(matrix, self._token_of_column, scores)) < len(matrix):
            raise SonorantError(
                f"Frame {frame} of the network's outputs has NaN, +inf or only -inf. "
                "Give logits or log probabilities."
            )
        return scores

    def _matrix(self, outputs: Any) -> Array:
        try:
            matrix = np.asarray(outputs, np.float32, order="C")
        except (TypeError, ValueError, RuntimeError) as error:
            raise SonorantError(
                f"The network's outputs are not an array of numbers ({error}). Give a (frames, "
                "labels) array; for a tensor, that is tensor.detach().float().cpu().numpy()."
            ) from error
        if matrix.ndim == 3 and len(matrix) == 1:
            matrix = matrix[0]
        width = len(self._token_of_column)
        if matrix.ndim != 2 or matrix.shape[1] != width:
            note = ' That counts a last one for the blank, since no label is "".'
            raise SonorantError(
                f"The network's outputs have the shape {matrix.shape}. Give one utterance as "
                f"(frames, {width}), with a column for each label."
                + (note if width > len(self.labels) else "")
            )
        return matrix


def bare(word: str) -> str:
    """Return a word without its case and its outer punctuation. Apostrophes stay."""
    return folded(word).strip(_MARKS + " ")


def with_bytes_decoded(word: str) -> str:
    """Return a word with the letters that its byte pieces, such as `<0xC3>`, spell in UTF-8."""

    def decoded(run: re.Match[str]) -> str:
        return bytes(ord(byte) - _FIRST_BYTE for byte in run[0]).decode(errors="replace")

    return word if word.isascii() else _BYTES.sub(decoded, word)


def _listed(labels: Any) -> tuple[str, ...]:
    """Return the labels in the order of their columns. A mapping gives each label's column."""
    if isinstance(labels, Mapping) and set(labels.values()) == set(range(len(labels))):
        labels = sorted(labels, key=labels.__getitem__)
    is_ordered = isinstance(labels, Sequence | np.ndarray)
    if not is_ordered or not all(isinstance(label, str) for label in labels):
        raise SonorantError(
            'The labels must be a list of strings, one for each column, with "" for the blank, '
            "or a dict from each label to its column."
        )
    return tuple(map(str, labels))


def _tokens(labels: Sequence[str]) -> list[str]:
    """Return the token of each column. Without a blank, one follows the labels, as in NeMo."""
    has_markers = any(label.startswith(("▁", " ")) for label in labels)
    spaces = {" ", *_SPACE_NAMES} if has_markers else {"|", *_SPACE_NAMES}
    is_word_piece = not has_markers and any(len(x) > 2 and x.startswith("##") for x in labels)

    def token(label: str) -> str:
        if label.lower() in spaces:
            return " "
        if match := _BYTE_LABEL.fullmatch(label):
            byte = int(match[1], 16)
            return " " if byte <= ord(" ") else chr(byte if byte < 0x80 else _FIRST_BYTE + byte)
        if not label or _SPECIAL.fullmatch(label):
            return ""
        if is_word_piece:
            return label[2:] if len(label) > 2 and label.startswith("##") else f" {label}"
        starts_word = label[0] == "▁" or label[0].isspace()
        letters = "".join(label.replace("▁", "").split())
        return f" {letters}" if starts_word else letters

    has_blank = any(_BLANK_NAMES.fullmatch(label) for label in labels)
    return [token(label) for label in (labels if has_blank else [*labels, ""])]


@kernel
def _log_softmax(matrix: Array, token_of_column: Array, scores: Array) -> int:
    """Give each token its best label's log probability. Return how many frames were valid."""
    for t in range(len(matrix)):
        best, total = -np.inf, 0.0
        for column in range(matrix.shape[1]):
            best = max(best, matrix[t, column])
        for column in range(matrix.shape[1]):
            if not matrix[t, column] < best - _NEGLIGIBLE:  # NaN passes, and spoils the total.
                total += np.exp(matrix[t, column] - best)
        if not total > 0:
            return t
        offset = best + np.log(total)
        for column, token in enumerate(token_of_column):
            scores[t, token] = max(scores[t, token], matrix[t, column] - offset)
    return len(matrix)
