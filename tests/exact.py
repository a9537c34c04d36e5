"""A short, slow decoder without pruning, against which the beam search is checked."""

import math
from functools import cache

from sonorant.data.phones import WORD_POSITIONS


def string_costs(search, topology, scores, weights):
    """Return the cost of the best path for every word string that fits the frames."""
    graph, scale = search.graph, weights.acoustic_scale

    def best_of(options):
        costs = {}
        for words, cost, endings in options:
            for rest, more in endings.items() if cost < math.inf else ():
                costs[words + rest] = min(costs.get(words + rest, math.inf), cost + more)
        return costs

    @cache
    def from_node(node, t):
        options = [((), float(graph.final[node]), {(): 0.0})] if t == len(scores) else []
        for label, word, cost, target in graph.arcs[slice(*graph.first_arc[node:][:2])].tolist():
            endings = from_node(target, t) if label < 0 else from_step(label, 0, target, t)
            words = (word,) * (word >= 0)
            options.append((words, cost + weights.word_penalty * len(words), endings))
        return best_of(options)

    @cache
    def from_step(hmm, step, target, t):
        if t == len(scores):
            return {}
        moves = topology.log_transitions[search.phones[hmm] // WORD_POSITIONS, step]
        costs = -scale * (moves + float(scores[t, search.columns[hmm, step]]))
        endings = [from_step(hmm, after, target, t + 1) for after in range(len(moves) - 1)]
        endings.append(from_node(target, t + 1))
        return best_of([((), *pair) for pair in zip(costs, endings, strict=True)])

    return from_node(graph.start, 0)
