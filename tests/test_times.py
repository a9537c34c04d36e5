"""Boundaries lie midway between the centres of frames."""

from dataclasses import replace

import numpy as np

from sonorant.data.lattice import NBest, Weights
from sonorant.data.phones import PAUSE, word_labels
from sonorant.data.transcript import Transcript


def one_word():
    first, second = word_labels([2, 3])
    segments = np.array([[PAUSE, 0, 10], [first, 10, 20], [second, 20, 48]])
    scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
    return Transcript(NBest((("ab",),), scores, segments, np.array([0, 3])), Weights(), 0.01)


def test_boundaries_lie_between_centres_and_at_the_ends():
    transcript = one_word().timed(first_centre=0.0125, duration=0.5)
    assert np.allclose(transcript.phone_times, [[0, 0.1075], [0.1075, 0.2075], [0.2075, 0.5]])
    assert np.allclose(transcript.word_times, [[0.1075, 0.5]])


def test_without_audio_the_end_is_that_of_the_last_window():
    assert np.isclose(one_word().timed(0.0125, None).seconds, 47 * 0.01 + 0.025)


def test_joined_pieces_keep_their_exact_times():
    piece = one_word().timed(0.0125, 0.5)
    refined = replace(piece, exact_times=np.array([[0, 0.101], [0.101, 0.21], [0.21, 0.5]]))
    whole = Transcript.joined([(1.003, refined), (0.0, piece)], 2.0)
    assert np.allclose(whole.word_times, [[0.1075, 0.5], [1.104, 1.503]])
    assert whole.phone_intervals(["SIL", "SPN", "a", "b"], pauses=True)[-1] == (1.503, 2.0, "SIL")
