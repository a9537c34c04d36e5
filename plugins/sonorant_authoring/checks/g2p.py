"""Checks of the plugins that pronounce what a lexicon lacks."""

from itertools import product
from typing import Any

from sonorant.data.lexicon import Pronunciation
from sonorant.data.variants import Phones
from sonorant_authoring.checks.harness import Cases, Harness, require

_SYLLABLES = ("ba", "di", "ku", "mo", "se", "ti")
_ENTRIES = [
    Pronunciation(word, tuple(word.upper())) for word in map("".join, product(_SYLLABLES, repeat=3))
]
_WORDS = {
    "a new word": "moku",
    "capitals": "Moku",
    "a hyphen": "moku-badi",
    "unknown letters": "жук",
    "a numeral": "1,990.5",
    "a numeral of 5,000 digits": "7" * 5000,
    "only a mark": "'",
    "an empty word": "",
}


def _no_variants(word: str) -> list[Phones]:
    return []


def _is_list_of_tuples(value: Any) -> bool:
    """Whether a value is a list of tuples, each of one or more strings that are not empty."""
    return isinstance(value, list) and all(
        isinstance(row, tuple) and row and all(isinstance(text, str) and text for text in row)
        for row in value
    )


def _g2p(plugin: Any, harness: Harness) -> None:
    def train() -> Any:
        model = harness.once(plugin, "train", "a regular lexicon", _ENTRIES)
        require(model, f"Return a model for {len(_ENTRIES)} words that are said as they are spelt.")
        return model

    harness.once(plugin, "train", "an empty lexicon", [])
    harness.once(plugin, "train", "one word", _ENTRIES[:1])
    cases: Cases = {case: (word, _no_variants) for case, word in _WORDS.items()}
    results = harness.trained(train, "pronounce", cases)[1]
    phones = {phone for entry in _ENTRIES for phone in entry.phones}
    for case, variants in results.items():
        require(_is_list_of_tuples(variants), f"Return a list of tuples of phones for {case}.")
        require(phones.issuperset(sum(variants, ())), f"Use only the lexicon's phones for {case}.")
    require(results["a new word"] and results["capitals"], "Pronounce a new word in either case.")


def _normaliser(plugin: Any, harness: Harness) -> None:
    suits = harness.once(plugin, "suits", "an empty lexicon", _no_variants)
    require(not suits, "An empty lexicon is of no language. Look up some words in `suits`.")
    cases: Cases = {case: ([word],) for case, word in _WORDS.items()}
    cases |= {"a sentence": (list(_WORDS.values()),), "an empty sentence": ([],)}
    for case, words in harness.results(plugin, "unsplit", cases).items():
        text = " ".join(cases[case][0])
        require(all(word in text for word in words), f"Return only parts of the tokens of {case}.")
    for case, readings in harness.results(plugin, "readings", cases).items():
        require(
            len(readings) == len(cases[case][0]) and all(map(_is_list_of_tuples, readings)),
            f"For each word of {case}, return a list of readings, which are tuples of words.",
        )


CHECKS = {"g2p": _g2p, "normaliser": _normaliser}
