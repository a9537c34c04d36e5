"""Alignment skips what a recording and its transcript do not share. The speech is synthetic."""

from itertools import pairwise

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import SonorantError
from sonorant.asr.model import Model
from sonorant.data.alignment import END, LABEL, START
from sonorant.data.phones import WORD_POSITIONS
from sonorant_systems.anchors import matching_words
from support import LEXICON

RATE = 8000
# A gap changes the adaptation of the minute around it, which here is most of the recording.
MOST = 0.9


@pytest.fixture(scope="module", params=["mono", "sat"])
def aligner(request, speech, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("aligner"), {"refine": False}
    sonorant.train(
        speech / "train", folder, lexicon=LEXICON, system=request.param, settings=settings, jobs=1
    )
    return Model.load(folder)


@pytest.fixture(scope="module")
def sentences(speech):
    """The samples and words of 36 sentences by three new speakers, each with a pause after it."""
    pairs = []
    for path in sorted((speech / "test").glob("*/*.opus")):
        samples = soundfile.read(path)[0]
        samples = np.append(samples[: len(samples) // 80 * 80], np.tile(samples[:400], 5))
        pairs.append((samples, path.with_suffix(".txt").read_text().split()))
    return pairs


def words_of(sentences):
    return [word for _, words in sentences for word in words]


def seconds_of(sentences):
    return sum(len(samples) for samples, _ in sentences) / RATE


def align(aligner, sentences, words=None):
    samples = np.concatenate([samples for samples, _ in sentences])
    return aligner.align_text(samples, RATE, " ".join(words or words_of(sentences)))


def share_unmoved(times, expected):
    return np.mean(np.abs(times - expected).max(axis=1) < 0.0201)


@pytest.fixture(scope="module")
def right(aligner, sentences):
    return align(aligner, sentences)


def test_a_right_transcript_is_left_alone(right, sentences):
    assert right.seconds > 60 and len(right.words) == len(words_of(sentences))
    assert (right.reference_positions, right.unspoken, right.untranscribed) == (None, (), ())
    assert right.doubt < 1


@pytest.mark.parametrize("first", [0, 14, 30])
def test_speech_without_text_is_skipped(aligner, sentences, right, first):
    before, after = sentences[:first], sentences[first + 6 :]
    transcript = align(aligner, sentences, words_of(before + after))
    expected = np.delete(right.word_times, slice(6 * first, 6 * (first + 6)), axis=0)
    assert share_unmoved(transcript.word_times, expected) > MOST
    (stretch,) = transcript.untranscribed
    edges = seconds_of(before), seconds_of(sentences[: first + 6])
    assert stretch == pytest.approx(edges, abs=1.0)


@pytest.mark.parametrize("first", [0, 14, 36])
def test_text_without_speech_is_skipped(aligner, sentences, right, first):
    words = words_of(sentences)
    extra = np.random.default_rng(0).choice(words, 40).tolist()
    transcript = align(aligner, sentences, words[: 6 * first] + extra + words[6 * first :])
    (run,) = transcript.unspoken
    assert (run.position, len(run.words)) == (6 * first, 40)
    assert run.time == pytest.approx(seconds_of(sentences[:first]), abs=1.0)
    assert transcript.words == right.words and not transcript.untranscribed
    assert share_unmoved(transcript.word_times, right.word_times) > MOST


def test_a_replaced_paragraph_leaves_a_path_that_the_hmms_allow(aligner, sentences):
    words = words_of(sentences)
    words[60:96] = np.random.default_rng(1).choice(words, 36)
    transcript = align(aligner, sentences, words)
    assert len(transcript.untranscribed) == 1
    assert transcript.reference_positions == (*range(60), *range(96, len(words)))
    segments = transcript.phone_segments
    assert (segments[1:, START] == segments[:-1, END]).all()
    assert len(transcript.steps) == segments[-1, END]
    for segment in segments:
        transitions = aligner.recogniser.topology.transitions[segment[LABEL] // WORD_POSITIONS]
        states = [*transcript.steps[segment[START] : segment[END], 0], -1]
        assert states[0] == 0 and all(transitions[step] > 0 for step in pairwise(states))


def test_a_long_silence_is_not_reported_as_speech(aligner, sentences, right):
    transcript = align(aligner, [*sentences[:14], (np.zeros(90 * RATE), []), *sentences[14:]])
    assert not transcript.untranscribed and transcript.doubt < 1
    expected = right.word_times + 90 * (np.arange(len(right.words)) >= 6 * 14)[:, None]
    assert share_unmoved(transcript.word_times, expected) > MOST


def test_a_short_recording_may_have_a_gap_too(aligner, sentences):
    transcript = align(aligner, sentences[:5], words_of(sentences[:2] + sentences[3:5]))
    (stretch,) = transcript.untranscribed
    assert stretch == pytest.approx((seconds_of(sentences[:2]), seconds_of(sentences[:3])), abs=1.0)


@pytest.mark.parametrize("count", [3, 36])
def test_a_wholly_wrong_transcript_is_aligned_and_doubted(aligner, sentences, count):
    words = np.random.default_rng(2).choice(words_of(sentences), 6 * count).tolist()
    transcript = align(aligner, sentences[:count], words)
    assert len(transcript.words) == len(words) and transcript.doubt > 1


def test_only_audio_that_is_too_short_is_called_so(aligner, sentences):
    with pytest.raises(SonorantError, match="too short"):
        align(aligner, sentences[:1], words_of(sentences[1:]))
    assert align(aligner, sentences, words_of(sentences) * 9).unspoken


def test_wrong_words_get_less_confidence(aligner, sentences):
    words = np.array(words_of(sentences))
    typed = words.copy()
    typed[3::11] = np.random.default_rng(3).choice(words, len(words[3::11]))
    confidences, is_wrong = align(aligner, sentences, typed.tolist()).confidences, typed != words
    assert np.mean(confidences[is_wrong, None] < confidences[~is_wrong]) > 0.85
    assert np.median(confidences[is_wrong]) < 0.5 < np.median(confidences[~is_wrong])


@pytest.mark.parametrize("seed", range(5))
def test_a_passage_that_repeats_is_matched_at_its_own_place(seed):
    draw = np.random.default_rng(seed)
    spoken = np.tile(draw.integers(0, 50, 200), 4)
    origins = np.delete(np.arange(800), slice(250, 330))
    hypothesis = np.where(draw.random(800) < 0.05, 50, spoken)
    matches = matching_words(hypothesis, spoken[origins])
    assert len(matches) > 450
    assert np.mean(origins[matches[:, 1]] == matches[:, 0]) > 0.99
