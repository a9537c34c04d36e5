"""Turns a graph of words into a graph of phones, with an optional pause between words.

This is composition with the lexicon transducer L (Mohri, Pereira and Riley, 2002), done directly by
replacing each word's arc. L itself is that composition for a loop over all words.
"""

import math
from collections import Counter

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import ARC, BACK_OFF, EPSILON, Graph, make_arcs
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import PAUSE
from sonorant.numerics import brief_kernel, inner_kernel

_NO_SYMBOLS = np.zeros(0, np.int32)


def compose_with_lexicon(
    words: Graph, lexicon: Lexicon, pause: float, symbols: Array = _NO_SYMBOLS
) -> Graph:
    """Replace each word arc by its pronunciations. `pause` is the probability of a pause.

    Node n becomes 2n, before the optional pause, and 2n + 1 after it. A pronunciation whose entry
    in `symbols` is negative ends with that disambiguation symbol.
    """
    entries = lexicon.first_variant, lexicon.first_label, lexicon.labels, lexicon.probabilities
    sources, arcs, count = _compose(words.first_arc, words.arcs, *entries, symbols, pause)
    final = np.full(count, np.inf, np.float32)
    final[1 : 2 * len(words.final) : 2] = words.final
    return Graph.from_arcs(sources, arcs, final, 2 * words.start)


def lexicon_graph(lexicon: Lexicon, pause: float) -> Graph:
    """Return L, the transducer from phones to any string of words, which passes BACK_OFF on.

    Each homophone gets its own disambiguation symbol. No other word needs one: since labels carry
    their word position, no pronunciation is a prefix of another.
    """
    pronunciations = [lexicon.labels_of(n).tobytes() for n in range(len(lexicon.probabilities))]
    uses, uses_so_far = Counter(pronunciations), Counter[bytes]()
    symbols = np.zeros(len(pronunciations), np.int32)
    for n, pronunciation in enumerate(pronunciations):
        if uses[pronunciation] > 1:
            uses_so_far[pronunciation] += 1
            symbols[n] = BACK_OFF - uses_so_far[pronunciation]
    words = np.append(BACK_OFF, np.arange(len(lexicon.words)))
    arcs = make_arcs(words, words, 0, np.zeros(len(words), int))
    word_loop = Graph(np.array([0, len(arcs)]), arcs, np.zeros(1))
    return compose_with_lexicon(word_loop, lexicon, pause, symbols)


@brief_kernel
def _compose(
    first_arc: Array,
    arcs: Array,
    first_variant: Array,
    first_label: Array,
    labels: Array,
    probabilities: Array,
    symbols: Array,
    pause: float,
) -> tuple[Array, Array, int]:
    """Return the source of each new arc, the arcs, and the number of nodes."""
    nodes = len(first_arc) - 1
    most_arcs = 2 * nodes + len(arcs)
    for arc in arcs:
        if arc.label >= 0:
            first, last = first_variant[arc.label], first_variant[arc.label + 1]
            most_arcs += first_label[last] - first_label[first] + last - first
    sources, new = np.empty(most_arcs, np.int64), np.empty(most_arcs, ARC)
    n, next_node = 0, 2 * nodes
    for node in range(nodes):
        before, after = 2 * node, 2 * node + 1
        n = _put(sources, new, n, before, after, PAUSE, EPSILON, -math.log(pause))
        n = _put(sources, new, n, before, after, EPSILON, EPSILON, -math.log(1 - pause))
        for arc in arcs[first_arc[node] : first_arc[node + 1]]:
            if arc.label < 0:
                n = _put(sources, new, n, after, 2 * arc.target + 1, arc.label, arc.word, arc.cost)
                continue
            for variant in range(first_variant[arc.label], first_variant[arc.label + 1]):
                source, word, cost = after, arc.word, arc.cost - math.log(probabilities[variant])
                for label in labels[first_label[variant] : first_label[variant + 1]]:
                    n = _put(sources, new, n, source, next_node, label, word, cost)
                    source, word, cost = next_node, EPSILON, 0.0
                    next_node += 1
                if len(symbols) and symbols[variant] < 0:
                    n = _put(sources, new, n, source, 2 * arc.target, symbols[variant], word, cost)
                else:
                    # The last phone leads straight to the word's end, and needs no node.
                    new[n - 1].target = 2 * arc.target
                    next_node -= 1
    return sources[:n], new[:n], next_node


@inner_kernel
def _put(
    sources: Array,
    arcs: Array,
    n: int,
    source: int,
    target: int,
    label: int,
    word: int,
    cost: float,
) -> int:
    """Write arc n, and return the number of the next."""
    sources[n], arc = source, arcs[n]
    arc.label, arc.word, arc.cost, arc.target = label, word, cost, target
    return n + 1
