"""The SVMs of whole words: their examples, their scores, and when a system has them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant.data import offsets_of
from sonorant.data.lattice import NBest
from sonorant.data.phones import BEGIN, END, PAUSE, SINGLE, WORD_POSITIONS
from sonorant_svm.segments import Regions
from sonorant_systems.examples import WRONG, halved_and_joined, labelled_words
from sonorant_systems.word_svms import NEUTRAL_MARGIN, WordSvms, common_words

FIRST, LAST, ONLY = (2 * WORD_POSITIONS + position for position in (BEGIN, END, SINGLE))


class Durations:
    """The margin of the first word is its length in frames, and that of the second is negated."""

    def scores(self, vectors):
        return np.exp(vectors[:, -1:]) * [1, -1]


def path(words):
    """Return the segments of (word, frames) pairs. Each word has two phones and then a pause."""
    segments, start = [[PAUSE, 0, 1]], 1
    for _, frames in words:
        end = start + frames
        segments += [[FIRST, start, start + 1], [LAST, start + 1, end], [PAUSE, end, end + 1]]
        start = end + 1
    return segments


hypothesis = st.lists(st.tuples(st.sampled_from(["a", "b", "new"]), st.integers(2, 5)), max_size=4)


@given(st.lists(hypothesis, min_size=1, max_size=4))
def test_a_hypothesis_scores_the_sum_of_its_words_margins(hypotheses):
    paths = list(map(path, hypotheses))
    words = tuple(tuple(word for word, _ in each) for each in hypotheses)
    nbest = NBest(words, {}, np.vstack(paths), offsets_of(map(len, paths)))
    scores = WordSvms(("a", "b"), Regions(), Durations()).scores(np.zeros((30, 1)), nbest, None)
    expected = [
        sum({"a": frames, "b": -frames, "new": NEUTRAL_MARGIN}[word] for word, frames in each)
        for each in hypotheses
    ]
    np.testing.assert_allclose(scores, expected, atol=1e-4)


def test_words_that_rivals_split_or_join_are_examples_of_no_word():
    truth = np.array([[FIRST, 0, 4], [LAST, 4, 10], [PAUSE, 10, 12], [ONLY, 12, 20]])
    split = [[ONLY, 0, 5], [ONLY, 5, 10], [ONLY, 10, 20]]
    joined = [[FIRST, 0, 4], [LAST, 4, 20]]
    spans, classes = labelled_words(truth, np.array(split + joined), [1, 0])
    assert spans.tolist() == [[0, 10], [12, 20], [0, 5], [0, 20], [5, 10]]
    assert classes.tolist() == [1, 0, WRONG, WRONG, WRONG]


def test_made_up_words_are_halves_and_pairs_with_no_pause_between():
    made_up = halved_and_joined(np.array([[0, 6], [6, 10], [12, 13]]))
    assert sorted(made_up.tolist()) == [[0, 3], [0, 10], [3, 6], [6, 8], [8, 10], [12, 13]]


def test_only_common_words_get_an_svm():
    spoken = ["a"] * 3 + ["b"] * 5 + ["c"] * 2
    assert (common_words(spoken, 9), common_words(spoken, 1)) == (("b", "a"), ("b",))


def test_a_saved_model_scores_words_in_lists_and_still_rescores_lattices(model, speech):
    speaker = sorted((speech / "test").iterdir())[0]
    lists = sonorant.decode(model, speaker).transcripts.values()
    assert lists and all(t.nbest.scores["word_svm"][0] != 0 for t in lists)
    lattices = sonorant.decode(model, speaker, settings={"rescoring_beam": 6}).transcripts.values()
    assert lattices and all(t.words and not t.nbest.scores["word_svm"].any() for t in lattices)
