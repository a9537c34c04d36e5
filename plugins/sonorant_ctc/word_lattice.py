"""Reads a lattice of CTC alignments as a lattice of words.

Each path is spelled by the rule of CTC: repeats collapse, and blanks vanish. Paths that spell the
same word between the same two frames are merged, and the best is kept. This is the word-level
determinisation of Ortmanns, Ney and Aubert (1997), with spellings in place of word labels, so that
words outside the vocabulary need no special treatment.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.graph import EPSILON
from sonorant.data.lattice import LINK, Lattice
from sonorant.lattices.paths import extended_hash
from sonorant.numerics import inner_kernel, kernel
from sonorant_ctc.alphabet import BLANK, Alphabet

# A prefix is the start of a word, on the way to one lattice node. `origin` is the word's boundary,
# `spelling` is a hash of its letters, and `last` is the token of the last frame. It has `is_closed`
# once a space follows it. It extends the prefix `previous` by the lattice's `link`, and `sibling`
# is the next prefix at the same node. `cost` is that of the whole path, as the search saw it.
_PREFIX = np.dtype(
    [
        *[("cost", "f8"), ("acoustic", "f8"), ("origin", "i8"), ("spelling", "i8")],
        *[("last", "i4"), ("is_closed", "i4"), ("previous", "i4"), ("link", "i4")],
        ("sibling", "i8"),
    ]
)
_NONE = -1
_START = -1  # Any later boundary is `frame * tokens + token`, of the next word's first token.
_EMPTY = 0  # This is the hash of no letters.


class Letters(NamedTuple):
    """Token n has the code points `codes[first[n] : first[n + 1]]`, without its space."""

    codes: Array
    first: Array
    starts_word: Array

    @classmethod
    def of(cls, alphabet: Alphabet, each_is_a_word: bool) -> "Letters":
        texts = [token.strip() for token in alphabet.tokens]
        codes = np.array([ord(letter) for letter in "".join(texts)], np.uint32)
        return cls(codes, offsets_of(map(len, texts)), alphabet.starts_word | each_is_a_word)


@dataclass(frozen=True)
class SpelledLattice:
    """A `lattice` with a link for each word. Link n has the label n, and names one of the `words`.

    The last of those is "", for a link with no word. The links are in order of their sources.
    Link n has the rows of `segments` (token, start frame, end frame) from `first_segment[n]`.
    """

    lattice: Lattice
    words: list[str]
    segments: Array
    first_segment: Array


def spelled(
    lattice: Lattice, costs: Array, limits: Array, letters: Letters, most: int
) -> SpelledLattice:
    """Read the paths whose `costs` are within each node's limit, with at `most` prefixes at any."""
    prefixes, endings = _prefixes(lattice.links, lattice.times, costs, limits, letters, most)
    ends, targets = _best_of_each_word(prefixes, endings)
    segments, first_segment = _segments(prefixes, ends, lattice.links, lattice.times, letters)
    links = np.zeros(len(ends), LINK)
    times, codes = _fill_links(links, prefixes, ends, targets, segments, first_segment, letters)
    words = codes.tobytes().decode("utf-32").split(" ")
    return SpelledLattice(Lattice(links, times), words, segments, first_segment)


def _prefixes(
    links: Array, times: Array, costs: Array, limits: Array, letters: Letters, most: int
) -> tuple[Array, Array]:
    """Return all prefixes, and (N, 2) endings: a prefix that is a word, and its last boundary."""
    room = 4 * len(links) + 64
    while True:
        prefixes, endings = np.empty(room, _PREFIX), np.empty((room, 2), np.int64)
        newest = np.full(len(times), _NONE)
        count = _extend_all(links, times, costs, limits, letters, most, prefixes, newest, endings)
        if count != _NONE:
            return prefixes, endings[:count]
        room *= 3


@kernel
def _extend_all(
    links: Array,
    times: Array,
    costs: Array,
    limits: Array,
    letters: Letters,
    most: int,
    prefixes: Array,
    newest: Array,
    endings: Array,
) -> int:
    """Pass the prefixes along each link. Return the number of `endings`, or _NONE if room ran out.

    `newest` has the first of each node's siblings.
    """
    start, token_count = prefixes[0], len(letters.starts_word)
    start.cost, start.acoustic, start.origin, start.spelling = 0.0, 0.0, _START, _EMPTY
    start.last, start.is_closed, start.previous, start.sibling = BLANK, False, _NONE, _NONE
    start.link = _NONE
    newest[0], count, ending_count = 0, 1, 0
    for n in range(len(links)):
        if max(count, ending_count) + 2 * most >= len(prefixes):
            return _NONE
        link, source = links[n], newest[links[n].source]
        while source != _NONE:
            if prefixes[source].cost + costs[n] <= limits[link.target]:
                boundary = times[link.source] * np.int64(token_count) + link.label
                prefixes[count] = prefixes[source]
                longer = prefixes[count]
                longer.previous, longer.link = source, n
                if _read_token(prefixes, count, link.label, boundary, letters):
                    endings[ending_count, 0], endings[ending_count, 1] = source, boundary
                    ending_count += 1
                longer.cost += costs[n]
                longer.acoustic += link.acoustic
                count += _keep(prefixes, count, newest, link.target, most)
            source = prefixes[source].sibling
    source = newest[-1]
    while source != _NONE:
        endings[ending_count, 0], endings[ending_count, 1] = source, times[-1] * token_count
        ending_count += 1
        source = prefixes[source].sibling
    return ending_count


@inner_kernel
def _read_token(prefixes: Array, n: int, token: int, boundary: int, letters: Letters) -> bool:
    """Add a token to prefix n. Return whether that ends its word, and so starts another."""
    prefix = prefixes[n]
    if token == EPSILON or token == prefix.last:
        return False
    prefix.last = token
    if token == BLANK:
        return False
    if letters.starts_word[token] and prefix.spelling != _EMPTY:
        prefix.is_closed = True
    first, end = letters.first[token], letters.first[token + 1]
    ends_word = prefix.is_closed != 0 and end > first
    if ends_word:
        prefix.acoustic, prefix.origin, prefix.spelling = 0.0, boundary, _EMPTY
        prefix.is_closed, prefix.previous = False, _NONE
    for k in range(first, end):
        prefix.spelling = extended_hash(prefix.spelling, letters.codes[k])
    return ends_word


@inner_kernel
def _keep(prefixes: Array, n: int, newest: Array, node: int, most: int) -> int:
    """Add prefix n to a node, or let it replace an equal or the worst. Return how many are new."""
    new, rival, worst, count = prefixes[n], newest[node], newest[node], 0
    while rival != _NONE:
        old = prefixes[rival]
        if (
            old.spelling == new.spelling
            and old.origin == new.origin
            and old.last == new.last
            and old.is_closed == new.is_closed
        ):
            old.cost = min(old.cost, new.cost)
            if new.acoustic > old.acoustic:
                old.acoustic, old.previous, old.link = new.acoustic, new.previous, new.link
            return 0
        if old.cost > prefixes[worst].cost:
            worst = rival
        rival, count = old.sibling, count + 1
    if count < most:
        new.sibling, newest[node] = newest[node], n
        return 1
    if new.cost < prefixes[worst].cost:
        new.sibling = prefixes[worst].sibling
        prefixes[worst] = new
    return 0


@kernel
def _best_of_each_word(prefixes: Array, endings: Array) -> tuple[Array, Array]:
    """Return the best prefix of each spelling between two boundaries, and its last boundary."""
    best = {(n, n, n): n for n in range(0)}  # This tells numba the empty dictionary's type.
    for n in range(len(endings)):
        prefix = prefixes[endings[n, 0]]
        key = (prefix.origin, endings[n, 1], prefix.spelling)
        if key not in best or prefix.acoustic > prefixes[best[key]].acoustic:
            best[key] = endings[n, 0]
    ends, targets = np.empty(len(best), np.int64), np.empty(len(best), np.int64)
    for n, key in enumerate(sorted(best)):
        ends[n], targets[n] = best[key], key[1]
    return ends, targets


@kernel
def _fill_links(
    links: Array,
    prefixes: Array,
    ends: Array,
    targets: Array,
    segments: Array,
    first_segment: Array,
    letters: Letters,
) -> tuple[Array, Array]:
    """Number the boundaries and the words. Return each node's frame, and the words' code points.

    A space follows each word.
    """
    nodes, times = {_START: 0}, [0]
    for boundary in sorted(targets):
        if boundary not in nodes:
            nodes[boundary] = len(times)
            times.append(boundary // len(letters.starts_word))
    words, codes = {_EMPTY: EPSILON}, [np.uint32(0) for _ in range(0)]
    for n in range(len(links)):
        link, prefix = links[n], prefixes[ends[n]]
        if prefix.spelling not in words:
            words[prefix.spelling] = len(words) - 1
            for token in segments[first_segment[n] : first_segment[n + 1], 0]:
                codes.extend(letters.codes[letters.first[token] : letters.first[token + 1]])
            codes.append(np.uint32(ord(" ")))
        link.source, link.target = nodes[prefix.origin], nodes[targets[n]]
        link.label, link.word, link.acoustic = n, words[prefix.spelling], prefix.acoustic
    return np.array(times), np.array(codes)


@kernel
def _segments(
    prefixes: Array, ends: Array, links: Array, times: Array, letters: Letters
) -> tuple[Array, Array]:
    """Trace each word back. Return the (N, 3) tokens and frames of all, and each word's first."""
    rows: list[Any] = [(0, 0, 0) for _ in range(0)]  # This tells numba the empty list's type.
    counts_after = np.zeros(len(ends) + 1, np.int64)
    for word in range(len(ends) - 1, -1, -1):
        n, following = ends[word], BLANK
        while n != _NONE and prefixes[n].link != _NONE:
            link = links[prefixes[n].link]
            token, start = link.label, times[link.source]
            if token != EPSILON:
                if letters.first[token + 1] > letters.first[token]:
                    end = rows.pop()[2] if token == following else times[link.target]
                    rows.append((np.int64(token), np.int64(start), np.int64(end)))
                following = token
            n = prefixes[n].previous
        counts_after[word] = len(rows)
    segments = np.empty((len(rows), 3), np.int32)
    for k, (token, start, end) in enumerate(rows[::-1]):
        segments[k, 0], segments[k, 1], segments[k, 2] = token, start, end
    return segments, len(rows) - counts_after
