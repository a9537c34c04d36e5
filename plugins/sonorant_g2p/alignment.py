"""Cuts each entry of a lexicon into graphones: a few letters with the phones that they spell.

EM over all the ways to cut each entry learns a unigram model of graphones, and Viterbi then takes
the best way (Bisani and Ney 2008; Jiampojamarn, Kondrak and Sherif 2007).
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from sonorant.data import Array, offsets_of
from sonorant.data.variants import Phones
from sonorant.numerics import kernel

Graphone = tuple[str, Phones]
_ITERATIONS = 8
_EM_ENTRIES = 20_000  # a unigram model gains nothing from more
_LARGEST_TABLE = 8_388_593  # a prime; a script with thousands of letters shares cells by hashing
_FLOOR = 1e-9  # lets Viterbi use a graphone that EM's sample lacked


def align(
    spellings: Sequence[str], pronunciations: Sequence[Phones], most_letters: int
) -> tuple[list[Graphone], list[list[int]]]:
    """Return the graphones, and their numbers in each entry that can be cut into them."""
    ratios = [len(p) / len(s) for s, p in zip(spellings, pronunciations, strict=True)]
    most_phones = int(np.clip(np.ceil(np.quantile(ratios, 0.95)), 2, 6))
    letters, first_letter, letter_runs = _runs(spellings, most_letters)
    phones, first_phone, phone_runs = _runs(pronunciations, most_phones)
    # The sum of a run of letters and a run of phones is then the number of their graphone.
    stride = len(phone_runs)
    entries = (letters * stride, first_letter, phones, first_phone)
    weights = np.full(min(len(letter_runs) * stride, _LARGEST_TABLE), 0.1)
    for _ in range(_ITERATIONS):
        counts = _expected_counts(*entries, weights, 1 + len(spellings) // _EM_ENTRIES)
        weights = counts / max(counts.sum(), 1)
    cuts = _best_cuts(*entries, weights + _FLOOR)
    used, numbers = np.unique(cuts[cuts >= 0], return_inverse=True)
    graphones = [("".join(letter_runs[n // stride]), phone_runs[n % stride]) for n in used]
    # `cuts` lacks the last place of each entry.
    edges = offsets_of(cuts >= 0)[first_letter - np.arange(len(first_letter))]
    flat = numbers.tolist()
    sequences = (flat[start:end] for start, end in pairwise(edges))
    return graphones, list(filter(None, sequences))


def _runs(
    sequences: Sequence[Sequence[str]], longest: int
) -> tuple[Array, Array, list[tuple[str, ...]]]:
    """Number the runs of up to `longest` symbols.

    Return a (places, longest + 1) table of the run of each length that starts at each place, the
    first place of each sequence, and the runs. A sequence has a last place after its symbols.
    """
    symbols = ["", *sorted(set(chain.from_iterable(sequences)))]
    number = {symbol: n for n, symbol in enumerate(symbols)}
    flat = np.array([number[s] for sequence in sequences for s in (*sequence, "")])
    table = np.zeros((len(flat), longest + 1), np.int64)
    runs: list[tuple[str, ...]] = [()]
    for length in range(1, longest + 1):
        last = np.roll(flat, 1 - length)
        fits = (last > 0) & ((table[:, length - 1] > 0) | (length == 1))
        keys = table[fits, length - 1] * len(symbols) + last[fits]
        distinct, numbers = np.unique(keys, return_inverse=True)
        table[fits, length] = len(runs) + numbers
        runs += [(*runs[key // len(symbols)], symbols[key % len(symbols)]) for key in distinct]
    return table, offsets_of(len(sequence) + 1 for sequence in sequences), runs


@kernel
def _edges(letters: Array, phones: Array) -> Array:
    """Return the lattice of one entry as (source, target, graphone) rows, in order of source.

    A node is a place in the letters and a place in the phones. Several letters spell one phone.
    """
    rows, width = len(letters), len(phones)
    edges = np.empty((rows * width * (letters.shape[1] + phones.shape[1]), 3), np.int64)
    count = 0
    for i in range(rows):
        for j in range(min(width, i * (phones.shape[1] - 1) + 1)):
            for a in range(1, min(letters.shape[1], rows - i)):
                for b in range(min(phones.shape[1], width - j)):
                    if a == 1 or b == 1:
                        edges[count, 0] = i * width + j
                        edges[count, 1] = (i + a) * width + j + b
                        edges[count, 2] = letters[i, a] + phones[j, b]
                        count += 1
    return edges[:count]


@kernel
def _expected_counts(
    letters: Array,
    first_letter: Array,
    phones: Array,
    first_phone: Array,
    weights: Array,
    step: int,
) -> Array:
    """Return the count of each graphone in every `step`th entry, by forward-backward."""
    counts = np.zeros(len(weights))
    for entry in range(0, len(first_letter) - 1, step):
        spelling = letters[first_letter[entry] : first_letter[entry + 1]]
        sounds = phones[first_phone[entry] : first_phone[entry + 1]]
        edges = _edges(spelling, sounds)
        forward = np.zeros(len(spelling) * len(sounds))
        forward[0] = 1
        for e in range(len(edges)):
            forward[edges[e, 1]] += forward[edges[e, 0]] * weights[edges[e, 2] % len(weights)]
        if forward[-1] < 1e-290:
            continue
        backward = np.zeros(len(forward))
        backward[-1] = 1 / forward[-1]
        for e in range(len(edges) - 1, -1, -1):
            cell = edges[e, 2] % len(weights)
            onward = weights[cell] * backward[edges[e, 1]]
            backward[edges[e, 0]] += onward
            counts[cell] += forward[edges[e, 0]] * onward
    return counts


@kernel
def _best_cuts(
    letters: Array, first_letter: Array, phones: Array, first_phone: Array, weights: Array
) -> Array:
    """Return the graphone that starts at each letter on its entry's best path, or -1."""
    cuts = np.full(len(letters) - len(first_letter) + 1, -1)
    for entry in range(len(first_letter) - 1):
        spelling = letters[first_letter[entry] : first_letter[entry + 1]]
        sounds = phones[first_phone[entry] : first_phone[entry + 1]]
        edges = _edges(spelling, sounds)
        best = np.zeros(len(spelling) * len(sounds))
        best[0] = 1
        arrival = np.zeros(len(best), np.int64)
        for e in range(len(edges)):
            score = best[edges[e, 0]] * weights[edges[e, 2] % len(weights)]
            if score > best[edges[e, 1]]:
                best[edges[e, 1]] = score
                arrival[edges[e, 1]] = e
        node = len(best) - 1
        while node > 0 and best[node] > 0:
            e = arrival[node]
            node = edges[e, 0]
            cuts[first_letter[entry] - entry + node // len(sounds)] = edges[e, 2]
    return cuts
