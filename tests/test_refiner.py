"""The refiner, on synthetic vowels whose boundaries are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonorant import registry
from sonorant.data.lattice import NBest, Weights
from sonorant.data.phones import PAUSE, word_labels
from sonorant.data.transcript import Transcript
from sonorant.interfaces.refinement import AlignedSpeech
from sonorant_refiner.pieces import refined

PHONES = 8


def chords(phones, edges, rate, seed=0):
    """Each phone is a chord of its own, and a pause is faint noise."""
    times = np.arange(round(edges[-1] * rate)) / rate
    phone = phones[np.searchsorted(edges[1:-1], times, side="right")]
    sound = sum(np.sin(2 * np.pi * (base + 170 * phone) * times) for base in (100, 1900))
    noise = np.random.default_rng(seed).normal(0, 30, len(times))
    return (3000 * sound * (phone > 0) + noise).astype(np.float32)


def misaligned(seed, rate=8000, count=100):
    """Return speech whose inner edges are 12 ms early on average, and the true edges."""
    random = np.random.default_rng(seed)
    phones = np.array([0, *(2 + random.integers(1, 6, count).cumsum() % 6), 0])
    edges = np.append(0, random.uniform(0.07, 0.13, len(phones)).cumsum())
    wrong = edges + np.pad(random.uniform(-0.024, 0, len(edges) - 2), 1)
    return AlignedSpeech(chords(phones, edges, rate, seed), rate, phones, wrong), edges


@pytest.fixture
def untaught(workspace):
    return registry.create("refiner", "landmarks").fit([], PHONES, workspace)


@pytest.mark.parametrize("rate", [8000, 22050])
@pytest.mark.parametrize("examples", [0, 25])
def test_it_finds_the_true_boundaries_from_biased_ones(rate, examples, workspace):
    speeches = [misaligned(seed, rate)[0] for seed in range(examples)]
    refiner = registry.create("refiner", "landmarks").fit(speeches, PHONES, workspace)
    assert (refiner.scorer is not None) == bool(examples)
    speech, truth = misaligned(99, rate)
    assert np.abs(refiner.refine(speech) - truth).mean() < 0.0025


def test_an_svm_can_score_the_candidates(workspace):
    plugin = registry.create(
        "refiner", "landmarks", classifier=registry.create("classifier", "svc"), rounds=1
    )
    refiner = plugin.fit([misaligned(seed)[0] for seed in range(20)], PHONES, workspace)
    speech, truth = misaligned(99)
    assert np.abs(refiner.refine(speech) - truth).mean() < 0.004


def test_a_word_loses_the_silence_around_it_but_not_its_last_release(untaught):
    # A vowel is followed by a silent closure, and then a burst of 20 ms.
    samples = chords(np.array([0, 2, 0, 5, 0]), np.array([0, 0.4, 0.6, 0.66, 0.68, 1.1]), 16000)
    aligned = AlignedSpeech(
        samples, 16000, np.array([0, 2, 5, 0]), np.array([0, 0.31, 0.6, 0.74, 1.1])
    )
    np.testing.assert_allclose(untaught.refine(aligned)[[1, 3]], [0.4, 0.68], atol=0.007)


def transcript_of(phones, frames):
    labels = [PAUSE if phone == 0 else word_labels([phone])[0] for phone in phones]
    ends = np.cumsum(frames)
    segments = np.column_stack([labels, ends - frames, ends])
    words = ("w",) * np.count_nonzero(phones)
    scores = {"acoustic": np.zeros(1), "lm": np.zeros(1)}
    nbest = NBest((words,), scores, segments, np.array([0, len(segments)]))
    return Transcript(nbest, Weights(), 0.01).timed(0.0125, None)


@given(
    st.lists(
        st.tuples(st.integers(0, 7), st.sampled_from([1, 2, 3, 8, 40, 3500])),
        min_size=1,
        max_size=12,
    )
)
def test_phones_stay_in_order_and_cover_the_utterance(segments):
    refiner = registry.create("refiner", "landmarks").fit([], PHONES, None)
    transcript = transcript_of(*map(np.array, zip(*segments, strict=True)))
    random = np.random.default_rng(0)
    samples = random.standard_normal(round(transcript.seconds * 2000), np.float32)
    samples *= np.repeat(random.choice([0, 30, 3000], len(samples)), 50)[: len(samples)]
    times = refined(refiner, transcript, samples, 2000).phone_times
    is_word = transcript.phone_segments[:, 0] != PAUSE
    # Only a word at an end of the utterance may leave a gap there, where that is quiet.
    assert times[0, 0] == 0 or (is_word[0] and times[0, 0] > 0)
    assert times[-1, 1] == transcript.seconds or (is_word[-1] and times[-1, 1] < transcript.seconds)
    assert (times[1:, 0] == times[:-1, 1]).all()
    assert (np.diff(times)[is_word] > 0.00999).all() and (np.diff(times) >= 0).all()


def test_a_long_utterance_is_refined_as_well_as_a_short_one(untaught):
    speech, truth = misaligned(0, count=1000)
    frames = np.diff(np.rint(speech.edges / 0.01)).astype(int)
    transcript = transcript_of(speech.phones, frames).timed(0.005, truth[-1])
    times = refined(untaught, transcript, speech.samples, speech.rate).phone_times
    assert np.abs(times[:, 1] - truth[1:]).max() < 0.008


def test_speech_without_text_is_not_taken_for_silence(untaught):
    samples = chords(np.array([0, 6, 2, 0]), np.array([0, 0.5, 1.0075, 1.3075, 1.615]), 8000)
    transcript = replace(transcript_of([0, 2, 0], [100, 30, 30]), untranscribed=((0.5, 1.0075),))
    result = refined(untaught, transcript, samples, 8000)
    np.testing.assert_allclose(result.word_times, [[1.0075, 1.3075]], atol=0.006)
    assert result.untranscribed[0][1] == result.word_times[0, 0]


@pytest.mark.parametrize("silence", [0, 0.15])
def test_silence_at_the_ends_is_found_where_the_aligner_has_no_pause(silence, untaught):
    transcript = transcript_of([2, 5, 3], [40, 30, 40])
    truth = np.array([silence, 0.4075, 0.7075, transcript.seconds - silence])
    samples = chords(np.array([0, 2, 5, 3, 0]), np.array([0, *truth, transcript.seconds]), 16000)
    first, last = (16000 * truth[[0, -1]]).astype(int)
    # Speech, unlike a chord, has some energy in every band.
    samples[first:last] += np.random.default_rng(1).normal(0, 300, last - first)
    result = refined(untaught, transcript, samples, 16000)
    np.testing.assert_allclose(result.word_times[[0, -1], [0, 1]], truth[[0, -1]], atol=0.007)
    np.testing.assert_array_equal(result.phone_segments, transcript.phone_segments)


def test_corrections_teach_a_rule_of_thumb_where_the_sound_has_no_landmark(untaught, workspace):
    def steady(seed):
        """The sound never changes, and the person gives phone 2 a third of each 2 and 3."""
        lengths = np.random.default_rng(seed).uniform(0.08, 0.14, 62)
        phones, edges = np.array([0, *[2, 3] * 30, 0]), np.append(0, lengths.cumsum())
        noise = np.random.default_rng(seed).normal(0, 1000, round(edges[-1] * 8000))
        targets = np.full(len(edges), np.nan)
        targets[3:-2:2] = edges[3:-2:2]
        targets[2:-1:2] = (2 * edges[1:-2:2] + edges[3::2]) / 3
        return AlignedSpeech(noise.astype(np.float32), 8000, phones, edges), targets

    refiner = untaught.corrected(*zip(*map(steady, range(8)), strict=True), workspace)
    speech, truth = steady(99)
    assert np.nanmean(np.abs(refiner.refine(speech) - truth)) < 0.004
