"""The joint-sequence model."""

import itertools
import random

import numpy as np
import pytest

from sonorant import registry
from sonorant.data.lexicon import Pronunciation
from sonorant.formats.lexicon import read_lexicon
from sonorant_g2p.trie import END, NGramTrie

# A made-up orthography, with a digraph, a letter of two phones, and one that depends on the next.
SYLLABLES = {"ba": "B A", "ce": "S E", "ca": "K A", "sho": "SH O", "so": "S O", "xi": "K S I"}
SYLLABLES |= {"ho": "H O", "be": "B E", "ti": "T I"}


def made_up(syllables):
    rows = list(itertools.product(syllables, repeat=3))
    random.Random(0).shuffle(rows)
    return [
        Pronunciation("".join(row), tuple(" ".join(map(syllables.get, row)).split()))
        for row in rows
    ]


def unlisted(word):
    return []


def trained(entries, **options):
    return registry.create("g2p", "joint-sequence", **options).train(entries)


@pytest.mark.parametrize(
    ("syllables", "letters"),
    [
        (SYLLABLES, 1),
        (SYLLABLES, 2),
        ({"жу": "ZH U", "ка": "K A", "я": "J A", "ль": "LJ", "ло": "L O", "й": "J", "и": "I"}, 1),
        ({"한": "h a n", "국": "k u k", "어": "eo", "말": "m a l", "소": "s o", "리": "l i"}, 1),
        (
            {
                "中": "zh o ng",
                "国": "g u o",
                "天": "t i a n",
                "大": "d a",
                "安": "a n",
                "门": "m e n",
            },
            1,
        ),
    ],
)
def test_a_regular_orthography_is_learned_in_any_script(syllables, letters):
    entries = made_up(syllables)
    g2p = trained(entries[30:], letters=letters)
    assert [g2p.pronounce(e.word, unlisted)[0] for e in entries[:30]] == [
        e.phones for e in entries[:30]
    ]


def test_nothing_is_learned_where_spelling_does_not_predict_sound():
    entries = made_up(SYLLABLES)
    shifted = [a._replace(phones=b.phones) for a, b in itertools.pairwise(entries)]
    assert trained(shifted) is None


def test_nothing_is_learned_from_the_130_words_of_an4(shared):
    assert trained(list(read_lexicon(shared / "corpora/an4/etc/an4.dic").entries())) is None


def test_the_trie_scores_every_path_as_its_n_gram_model_does():
    rng, names = random.Random(1), ["a", "b", "c"]
    text = [rng.choices(names, [5, 2, 1], k=rng.randint(1, 6)) for _ in range(60)]
    lm = registry.create("language-model", "kneser-ney", order=4).train(text, names)
    trie = NGramTrie.build(lm, np.arange(len(lm.words)))
    arcs = [(n, n + 1, lm.words.index(name)) for n in range(4) for name in names]
    paths = trie.best_paths(np.array([*arcs, (4, 5, END)]), 100)
    exact = [lm.log_probability([lm.words[n] for n in labels[:-1]]) for _, labels in paths]
    assert len({tuple(labels) for _, labels in paths}) == 3**4
    # Each cost is rounded to an eighth.
    assert [score for score, _ in paths] == pytest.approx(exact, abs=0.4)


@pytest.fixture(scope="module")
def say():
    entries = made_up(SYLLABLES)
    possessives = [Pronunciation(e.word + "'s", (*e.phones, "Z")) for e in entries[:40]]
    g2p = trained(entries + possessives)
    listed = {"tice": [("T", "A")], "b.": [("B", "I")], "a.": [("E",)], "a": [("A",)]}
    return lambda word: [
        " ".join(phones) for phones in g2p.pronounce(word, lambda w: listed.get(w.lower(), []))
    ]


@pytest.mark.parametrize(
    ("word", "best"),
    [
        ("Cabé", "K A B E"),
        ("shøba", "SH O B A"),
        ("ticé", "T A"),
        ("tice-shoba", "T A SH O B A"),
        ("Tice’s", "T A Z"),
        ("b.a", "B I E"),
    ],
)
def test_accents_compounds_and_possessives_use_what_is_listed(say, word, best):
    assert say(word)[0] == best


def test_an_acronym_is_both_spelled_and_read(say):
    assert {"B A B A", "B I E B I E"} <= set(say("BABA"))
    assert "B I E B I E" not in say("Baba")


@pytest.mark.parametrize("word", ["жук", "ba7", "ba-жук", "", "'", "ba" * 1000])
def test_what_it_cannot_read_gets_no_guess(say, word):
    assert say(word) == []
