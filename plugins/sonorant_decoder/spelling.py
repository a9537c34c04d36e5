"""Turns a graph of words into a graph of phones, with an optional pause between words."""

import math
from collections import Counter

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import ARC, BACK_OFF, EPSILON, Graph, make_arcs
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import PAUSE
from sonorant.numerics import brief_kernel, inner_kernel

_NO_MARKS = np.zeros(0, np.int32)


def spell(words: Graph, lexicon: Lexicon, pause: float, marks: Array = _NO_MARKS) -> Graph:
    """Replace each word arc by its pronunciations. `pause` is the probability of a pause.

    Node n becomes 2n, before the optional pause, and 2n + 1 after it. A pronunciation whose entry
    in `marks` is negative ends with that label.
    """
    spelling = lexicon.first_variant, lexicon.first_label, lexicon.labels, lexicon.probabilities
    sources, arcs, count = _spell(words.first_arc, words.arcs, *spelling, marks, pause)
    final = np.full(count, np.inf, np.float32)
    final[1 : 2 * len(words.final) : 2] = words.final
    return Graph.from_arcs(sources, arcs, final, 2 * words.start)


def lexicon_graph(lexicon: Lexicon, pause: float) -> Graph:
    """Return the transducer from phones to any string of words, which passes back-off marks on.

    Each homophone gets its own mark. No other word needs one: since labels carry their place in
    the word, no pronunciation is the beginning of another.
    """
    sounds = [lexicon.labels_of(n).tobytes() for n in range(len(lexicon.probabilities))]
    uses, seen = Counter(sounds), Counter[bytes]()
    marks = np.zeros(len(sounds), np.int32)
    for n, sound in enumerate(sounds):
        seen[sound] += 1
        marks[n] = BACK_OFF - seen[sound] if uses[sound] > 1 else 0
    words = np.append(BACK_OFF, np.arange(len(lexicon.words)))
    arcs = make_arcs(words, words, 0, np.zeros(len(words), int))
    return spell(Graph(np.array([0, len(arcs)]), arcs, np.zeros(1)), lexicon, pause, marks)


@brief_kernel
def _spell(
    first_arc: Array,
    arcs: Array,
    first_variant: Array,
    first_label: Array,
    labels: Array,
    probabilities: Array,
    marks: Array,
    pause: float,
) -> tuple[Array, Array, int]:
    """Return the source of each new arc, the arcs, and the number of nodes."""
    nodes = len(first_arc) - 1
    most = 2 * nodes + len(arcs)
    for arc in arcs:
        if arc.label >= 0:
            first, last = first_variant[arc.label], first_variant[arc.label + 1]
            most += first_label[last] - first_label[first] + last - first
    sources, new = np.empty(most, np.int64), np.empty(most, ARC)
    n, fresh = 0, 2 * nodes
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
                    n = _put(sources, new, n, source, fresh, label, word, cost)
                    source, word, cost, fresh = fresh, EPSILON, 0.0, fresh + 1
                if len(marks) and marks[variant] < 0:
                    n = _put(sources, new, n, source, 2 * arc.target, marks[variant], word, cost)
                else:
                    new[n - 1].target, fresh = 2 * arc.target, fresh - 1
    return sources[:n], new[:n], fresh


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
    sources[n], arc = source, arcs[n]
    arc.label, arc.word, arc.cost, arc.target = label, word, cost, target
    return n + 1
