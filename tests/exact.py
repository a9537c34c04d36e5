"""Short, slow decoders without pruning, against which the beam search is checked."""

import math
from functools import cache

import numpy as np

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
            endings = from_node(target, t) if label < 0 else from_hmm_state(label, 0, target, t)
            words = (word,) * (word >= 0)
            options.append((words, cost + weights.word_penalty * len(words), endings))
        return best_of(options)

    @cache
    def from_hmm_state(hmm, state, target, t):
        if t == len(scores):
            return {}
        transitions = topology.log_transitions[search.phones[hmm] // WORD_POSITIONS, state]
        costs = -scale * (transitions + float(scores[t, search.columns[hmm, state]]))
        endings = [
            from_hmm_state(hmm, after, target, t + 1) for after in range(len(transitions) - 1)
        ]
        endings.append(from_node(target, t + 1))
        return best_of([((), *pair) for pair in zip(costs, endings, strict=True)])

    return from_node(graph.start, 0)


def lattice_costs(search, topology, scores, weights, count, with_ties):
    """Return the costs of the `count` best word strings under the word-pair approximation.

    A path is kept if each of its arcs starts at the frame that is best, over all paths, for leaving
    that arc when it does. `with_ties` keeps all of the start frames that tie, and otherwise none.
    """
    graph = search.graph
    arcs_into = [np.flatnonzero(graph.arcs["target"] == n) for n in range(len(graph.final))]
    sources, arcs = graph.sources.tolist(), graph.arcs.tolist()

    @cache
    def hmm_cost(hmm, start, end):
        transitions = topology.log_transitions[search.phones[hmm] // WORD_POSITIONS]
        totals = np.append(0, np.full(len(transitions), -np.inf))
        for emissions in scores[start:end, search.columns[hmm]]:
            totals = ((totals[:-1] + emissions)[:, None] + transitions).max(axis=0)
        return -weights.acoustic_scale * totals[-1]

    def crossings(arc, end):
        """Return the cost of the arc for each frame at which it may start."""
        label, word, cost, _ = arcs[arc]
        cost += weights.word_penalty * (word >= 0)
        return {end: cost} if label < 0 else {t: cost + hmm_cost(label, t, end) for t in range(end)}

    @cache
    def viterbi(node, end):
        costs = [0.0 if (node, end) == (graph.start, 0) else math.inf]
        for arc in arcs_into[node]:
            costs += [viterbi(sources[arc], t) + cost for t, cost in crossings(arc, end).items()]
        return min(costs)

    def best_strings(paths):
        costs = {}
        for cost, words in sorted(paths):
            if cost < math.inf and len(costs) < count:
                costs.setdefault(words, cost)
        return costs

    @cache
    def strings(node, end):
        paths = [(0.0, ())] if (node, end) == (graph.start, 0) else []
        for arc in arcs_into[node]:
            costs, word = crossings(arc, end), arcs[arc][1]
            totals = {t: viterbi(sources[arc], t) + cost for t, cost in costs.items()}
            starts = [t for t in totals if totals[t] < min(totals.values()) + 1e-4]
            for t in starts if with_ties or len(starts) == 1 else []:
                for words, cost in strings(sources[arc], t).items():
                    paths.append((cost + costs[t], (*words, word) if word >= 0 else words))
        return best_strings(paths)

    endings = [
        (cost + final, words)
        for node, final in enumerate(graph.final.tolist())
        for words, cost in strings(node, len(scores)).items()
    ]
    return list(best_strings(endings).values())
