"""The branch of L in which the search finds words that the lexicon lacks.

An n-gram of phones takes the place of the unknown word's pronunciation (Bazzi and Glass, 2000), as
in Kaldi's make_unk_lm.sh. G has that word only once, among its unigrams, so HCLG has one copy of
the branch. The spelling comes later, from the phones of each path.
"""

import math

import numpy as np

from sonorant.data import Array
from sonorant.data.graph import BACK_OFF, EPSILON, Graph, make_arcs
from sonorant.data.lexicon import UNKNOWN_WORD, Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.phones import BEGIN, END, INSIDE, WORD_POSITIONS
from sonorant_decoder.context import SPELLED
from sonorant_decoder.grammar import EMPTY_HISTORY, ngram_graph

_WORD_END, _WORD_START = 0, 1  # These nodes of L lie before and after the optional pause.
# Common words cost little more as phones than as words, so a new word tends to swallow them. Each
# phone beyond the usual number therefore costs this much more, and each one short of it less.
PHONE_COST, USUAL_PHONES = 0.35, 5


def with_unknown_word(words: Graph, rate: float) -> Graph:
    """Return the G of an n-gram with an arc for new words, which any history can back off to."""
    cost = -math.log(rate) - PHONE_COST * USUAL_PHONES
    arc = make_arcs(UNKNOWN_WORD, UNKNOWN_WORD, cost, np.array([EMPTY_HISTORY]))
    sources = np.append(words.sources, EMPTY_HISTORY)
    return Graph.from_arcs(sources, np.append(words.arcs, arc), words.final, words.start)


def with_phone_ngram(pronunciations: Graph, lexicon: Lexicon, phone_lm: NGramModel) -> Graph:
    """Return L with the unknown word pronounced as two or more phones, whose labels are SPELLED."""
    phones, first_node = _phone_graph(phone_lm, lexicon), len(pronunciations.final)
    sources, arcs = phones.sources + first_node, phones.arcs.copy()
    end_costs = _end_costs(phones, phone_lm.order)[arcs["target"]]
    is_phone, is_first = arcs["label"] >= 0, phones.sources == phones.start
    is_last = is_phone & ~is_first & np.isfinite(end_costs)
    arcs["word"], arcs["target"] = EPSILON, arcs["target"] + first_node
    arcs["cost"] += PHONE_COST * is_phone
    labels = SPELLED + WORD_POSITIONS * arcs["label"]

    # Each phone but the first may end the word, or else leads on to the next history.
    last_costs = (arcs["cost"] + end_costs)[is_last]
    last = make_arcs(
        labels[is_last] + END, EPSILON, last_costs, np.full(len(last_costs), _WORD_END)
    )
    arcs["label"] = np.where(is_phone, labels + np.where(is_first, BEGIN, INSIDE), BACK_OFF)
    arcs["word"][is_first], sources[is_first] = UNKNOWN_WORD, _WORD_START

    is_listed = pronunciations.arcs["word"] != UNKNOWN_WORD
    return Graph.from_arcs(
        np.concatenate([pronunciations.sources[is_listed], sources, sources[is_last]]),
        np.concatenate([pronunciations.arcs[is_listed], arcs, last]),
        np.append(pronunciations.final, np.full(len(phones.final), np.inf)),
        pronunciations.start,
    )


def _phone_graph(phone_lm: NGramModel, lexicon: Lexicon) -> Graph:
    """Return the n-gram as a graph over phone numbers, with only the pairs of phones that it saw.

    Backing off to unigrams would put every triphone in HCLG.
    """
    number_of = {phone: number for number, phone in enumerate(lexicon.phones)}
    graph = ngram_graph(phone_lm, np.array([number_of.get(phone, 0) for phone in phone_lm.words]))
    kept = (graph.sources != EMPTY_HISTORY) & (graph.arcs["target"] != EMPTY_HISTORY)
    return Graph.from_arcs(graph.sources[kept], graph.arcs[kept], graph.final, graph.start)


def _end_costs(phones: Graph, order: int) -> Array:
    """Return the cost of ending a word at each node, after as much backing off as that takes."""
    is_back_off = phones.arcs["label"] == BACK_OFF
    sources, arcs = phones.sources[is_back_off], phones.arcs[is_back_off]
    costs, is_listed = phones.final.copy(), np.isfinite(phones.final[sources])
    for _ in range(order):
        costs[sources] = np.where(is_listed, costs[sources], arcs["cost"] + costs[arcs["target"]])
    return costs
