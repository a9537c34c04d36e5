"""The graph that guides the search: a prefix tree of the vocabulary, and a loop for other words.

Each prefix has paid the cost of the likeliest word that starts with it, which is unigram look-ahead
(Steinbiss, Tran and Ney, 1994). A word piece is an arc across several letters of the tree, so every
way to split a word is allowed. The graph grows with the vocabulary, and not with the n-grams.

Its costs only decide which alignments are kept. Their words are read and scored afterwards.
"""

from sonorant.data.graph import EPSILON, SearchGraph
from sonorant_ctc.alphabet import Alphabet, bare
from sonorant_ctc.language import WordCosts
from sonorant_ctc.token_graph import TokenGraph

# Words begin at these two nodes: with a piece such as `▁the`, or with a letter after a space.
_BEFORE_MARKER, _AFTER_SPACE = range(2)


def word_graph(alphabet: Alphabet, costs: WordCosts) -> SearchGraph:
    graph = TokenGraph()
    for _ in (_BEFORE_MARKER, _AFTER_SPACE):
        graph.node(final=0.0, waits=False)
    if alphabet.has_markers:
        graph.arc(_AFTER_SPACE, _BEFORE_MARKER, EPSILON)
    builder = _Builder(graph, alphabet, costs)
    start = builder.gap()
    builder.add_listed_words()
    builder.add_unknown_words()
    return graph.compiled(len(alphabet.tokens), start, len(alphabet.tokens))


class _Builder:
    def __init__(self, graph: TokenGraph, alphabet: Alphabet, costs: WordCosts) -> None:
        self._graph, self._alphabet, self._costs = graph, alphabet, costs

    def gap(self) -> int:
        """Add a node for the blanks and spaces before a word.

        Each word has a gap of its own to follow it. Rival words then meet only where the next word
        starts, and so all of them reach the lattice.
        """
        gap = self._graph.node()
        if self._alphabet.space is not None:
            self._graph.arc(gap, gap, self._alphabet.space)
        self._graph.arc(gap, _AFTER_SPACE, EPSILON)
        return gap

    def add_listed_words(self) -> None:
        graph, costs = self._graph, self._costs
        # Each prefix has a node and its look-ahead cost. The cheapest word comes first and sets it.
        prefixes = {"": (_BEFORE_MARKER, 0.0), " ": (_AFTER_SPACE, 0.0)}
        for word, cost in sorted(costs.listed().items(), key=lambda pair: pair[1]):
            if not self._alphabet.letters.issuperset(word):
                continue
            text, cost = f" {word}", cost + costs.word_penalty
            for end in range(2, len(text) + 1):
                if text[:end] in prefixes:
                    continue
                # Speech may stop within a word, which is then an unknown one.
                node = graph.node(costs.unknown + costs.letter * (end - 1) - cost)
                prefixes[text[:end]] = node, cost
                for start in range(max(0, end - self._alphabet.longest), end):
                    for token in self._alphabet.by_spelling.get(text[start:end], ()):
                        source, paid = prefixes[text[:start]]
                        graph.arc(source, node, token, cost - paid)
            node, paid = prefixes[text]
            self._end_word(node, cost - paid)
            for token in self._alphabet.punctuation:
                graph.arc(node, node, token)

    def add_unknown_words(self) -> None:
        graph, costs = self._graph, self._costs
        inside = graph.node()
        for token, text in enumerate(self._alphabet.tokens):
            if not text.strip():
                continue
            letters = costs.letter * len(bare(text))
            first = max(costs.unknown + costs.word_penalty, 0.0) + letters
            if text.startswith(" "):
                graph.arc(_BEFORE_MARKER, inside, token, first)
            else:
                graph.arc(_AFTER_SPACE, inside, token, first)
                graph.arc(inside, inside, token, letters)
        self._end_word(inside, 0.0)

    def _end_word(self, node: int, cost: float) -> None:
        alphabet = self._alphabet
        self._graph.final[node] = cost
        if not alphabet.parts_words:
            self._graph.arc(node, _AFTER_SPACE, EPSILON, cost)
        if alphabet.space is not None:
            self._graph.arc(node, self.gap(), alphabet.space, cost)
        if alphabet.has_markers:
            self._graph.arc(node, _BEFORE_MARKER, EPSILON, cost)
