"""Live audio, and a speaker's adaptation kept between calls. The speech is synthetic."""

import json
import pickle
import subprocess
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import sonorant
from sonorant import SonorantError, Speaker, registry
from sonorant.asr.front_end import FrontEnd
from sonorant.evaluation.wer import count_errors
from sonorant.formats.folder import read_data
from sonorant_streaming import stream as streaming
from sonorant_streaming.features import FeatureStream
from sonorant_systems import live_search, speakers
from support import SONORANT

NUMPY = tracemalloc.DomainFilter(True, np.lib.tracemalloc_domain)


@pytest.fixture(scope="module")
def trained(model):
    return sonorant.Model.load(model)


@pytest.fixture(scope="module")
def rate(trained):
    return trained.front_end.rate


@pytest.fixture(scope="module")
def clips(trained, speech):
    """One speaker's words and 16-bit samples."""
    utterances = read_data(speech / "test/43", transcripts=True)
    return [(u.words, trained.front_end.samples_of(u).astype(np.int16)) for u in utterances]


@pytest.fixture(scope="module")
def talk(clips, rate):
    """Three utterances, each followed by a second of its own background, and their starts."""
    parts = [np.append(samples, np.resize(samples[: rate // 20], rate)) for _, samples in clips[:3]]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts[:-1])]) / rate


def summary(transcript):
    return transcript.words, transcript.word_times.tolist(), transcript.confidences.tolist()


def streamed(model, rate, chunks, speaker=None):
    stream = model.stream(rate, speaker)
    finals = [final for chunk in chunks for final in stream.accept(chunk)]
    return [*map(summary, finals), summary(stream.finish())]


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100])
@pytest.mark.parametrize(
    ("name", "options"),
    [("plp", {}), ("fbank", {"snip_edges": False}), ("htk", {"targetkind": "MFCC_0_D_A"})],
)
def test_blocks_have_the_features_of_the_whole_recording(name, options, rate):
    front_end = FrontEnd(registry.create("features", name, **options), 16000)
    samples = np.random.default_rng(0).normal(0, 1000, rate + 77).astype(np.int16)
    stream = FeatureStream(front_end, rate)
    frames = np.vstack([*stream.blocks(samples), stream.rest()])
    whole = front_end.extract(samples.astype(np.float32), rate, "").frames
    np.testing.assert_allclose(frames, whole, atol=0.02)


@settings(max_examples=8)
@given(cuts=st.lists(st.floats(0, 1), max_size=200), as_bytes=st.booleans())
def test_the_results_do_not_depend_on_the_chunks(trained, rate, talk, cuts, as_bytes):
    audio = talk[0].tobytes() if as_bytes else talk[0] / 32768
    edges = sorted(round(cut * len(audio)) for cut in [0, *cuts, 1])
    chunks = [audio[start:end] for start, end in pairwise(edges)]
    assert streamed(trained, rate, chunks) == streamed(trained, rate, [talk[0]])


def test_single_samples_and_other_scales_give_the_same_result(trained, rate, clips):
    samples = np.append(clips[0][1], np.tile([1, -1, 0], rate // 3)).astype(np.int16)
    expected = streamed(trained, rate, [samples])
    assert expected[-1][0]
    assert streamed(trained, rate, samples) == expected
    assert streamed(trained, rate, [samples.astype(float)[:, None]]) == expected


def test_each_pause_gives_a_final_result_with_the_streams_times(trained, rate, clips, talk):
    samples, starts = talk
    stream, finals, partials = trained.stream(rate), [], set()
    for chunk in np.array_split(samples, 100):
        finals += stream.accept(chunk)
        partials.add(stream.partial)
    assert len(finals) == 3
    assert len(partials) > 6
    for final, start, (_, clip) in zip(finals, starts, clips, strict=False):
        alone = trained.transcribe(clip, rate)
        assert count_errors(alone.words, final.words).errors <= 1
        ends = final.word_times[[0, -1], [0, 1]] - start
        np.testing.assert_allclose(ends, alone.word_times[[0, -1], [0, 1]], atol=0.08)
    whole = stream.finish()
    assert whole.words == tuple(word for final in finals for word in final.words)
    np.testing.assert_allclose(whole.word_times, np.vstack([f.word_times for f in finals]))
    assert whole.seconds == len(samples) / rate


def test_the_live_lattice_is_rescored_as_a_second_search_would_be(trained, rate, clips):
    speaker = Speaker()
    while not speaker.memory or speaker.memory.frame_count < 1500:
        for _, samples in clips:
            trained.transcribe(samples, rate, speaker=speaker)
    stream = trained.stream(rate, replace(speaker), pause=5)
    stream.accept(clips[0][1])
    live, again = stream.finish(), trained.transcribe(clips[0][1], rate, speaker=speaker)
    assert live.words == again.words
    assert set(live.nbest.scores) == set(again.nbest.scores) > {"acoustic", "lm"}


def test_a_large_graph_is_not_searched_again_for_a_new_speaker(trained, rate, clips, monkeypatch):
    decoder, graphs = type(trained.recogniser.search.decoder), []
    search, samples = decoder.search, clips[0][1]
    again = trained.transcribe(samples, rate)
    monkeypatch.setattr(live_search, "_MOST_ARCS", 0)
    monkeypatch.setattr(decoder, "search", lambda *args: graphs.append(args[1]) or search(*args))
    stream = trained.stream(rate, pause=5)
    stream.accept(samples)
    live = stream.finish()
    assert not any(graph is trained.recogniser.searcher.hclg for graph in graphs)
    assert count_errors(again.words, live.words).errors <= 1
    assert live.nbest.scores["acoustic"][0] == pytest.approx(
        again.nbest.scores["acoustic"][0], 0.02
    )


def test_a_grammar_gives_results_only_for_its_own_sentences(trained, rate, clips, talk):
    stream = trained.with_grammar([" ".join(clips[1][0])]).stream(rate)
    assert [final.words for final in stream.accept(talk[0])] == [clips[1][0]]
    assert stream.finish().words == clips[1][0]


def test_speech_without_pauses_is_cut_between_words(trained, rate, clips, monkeypatch):
    monkeypatch.setattr(streaming, "LONGEST_SECONDS", 5.0)
    stream = trained.stream(rate, pause=10)
    finals = stream.accept(np.concatenate([samples for _, samples in clips]))
    whole = stream.finish()
    assert len(finals) >= whole.seconds // 5 > 1
    assert (np.diff(whole.word_times.ravel()) >= -1e-9).all()
    reference = [word for words, _ in clips for word in words]
    pooled = trained.transcribe(np.concatenate([samples for _, samples in clips]), rate)
    errors = [count_errors(reference, each.words).errors for each in (whole, pooled)]
    assert errors[0] <= errors[1] + 2


@pytest.mark.parametrize("sound", ["silence", "noise", "speech"])
def test_memory_stays_flat(trained, rate, clips, sound, monkeypatch):
    monkeypatch.setattr(streaming, "LONGEST_SECONDS", 3.0)
    monkeypatch.setattr(speakers, "MEMORY_SECONDS", 5.0)
    samples = {
        "silence": np.zeros(15 * rate, np.int16),
        "noise": np.random.default_rng(0).normal(0, 300, 15 * rate).astype(np.int16),
        "speech": np.resize(np.concatenate([samples for _, samples in clips]), 15 * rate),
    }[sound]
    stream, held = trained.stream(rate, pause=10), []
    stream.accept(samples)
    tracemalloc.start()
    for _ in range(3):
        stream.accept(samples)
        held.append(tracemalloc.take_snapshot().filter_traces([NUMPY]).statistics("filename"))
    tracemalloc.stop()
    first, _, last = (sum(s.size for s in each if "decoder" not in str(s)) for each in held)
    assert last - first < 100_000  # Half a minute of features alone would take 156,000 bytes.
    assert bool(stream.finish().words) == (sound == "speech")


@pytest.mark.parametrize("count", [0, 1, 300])
def test_next_to_no_audio_gives_no_words(trained, rate, clips, count):
    stream = trained.stream(rate)
    stream.accept(clips[0][1][:count])
    assert stream.finish().word_intervals() == []
    with pytest.raises(SonorantError, match="has finished"):
        stream.accept(b"")


@pytest.mark.parametrize("chunk", [np.zeros((9, 2)), [np.nan], "one", None, np.zeros(9, np.int32)])
def test_a_bad_chunk_is_refused(trained, rate, chunk):
    stream = trained.stream(rate)
    stream.accept(np.zeros(5))
    with pytest.raises(SonorantError, match="chunk"):
        stream.accept(chunk)


@pytest.mark.parametrize(("name", "options"), [("given", {}), ("htk", {"targetkind": "MFCC_Z"})])
def test_features_that_need_the_whole_utterance_are_refused(trained, rate, name, options):
    front_end = FrontEnd(registry.create("features", name, **options), rate)
    with pytest.raises(SonorantError, match="cannot stream"):
        replace(trained, front_end=front_end).stream(rate)


def test_a_speakers_second_utterance_is_adapted_as_if_both_were_decoded(trained, rate, clips):
    features = [trained.front_end.extract(s.astype("f4"), rate, "").frames for _, s in clips[:2]]
    batch = speakers.one_speaker(features, trained.front_end.shift)
    speaker, samples = Speaker(), clips[1][1]
    trained.transcribe(clips[0][1], rate, speaker=speaker)
    pooled, kept, alone = (
        transcript.nbest.scores["acoustic"][0]
        for transcript in (
            trained.recogniser.recognise(batch, 1)[1],
            trained.transcribe(samples, rate, speaker=pickle.loads(pickle.dumps(speaker))),
            trained.transcribe(samples, rate),
        )
    )
    assert abs(kept - pooled) < abs(alone - pooled) / 4


def test_alignment_teaches_a_speaker_only_from_the_right_text(trained, rate, clips):
    speaker = Speaker()
    for words, samples in clips[:3]:
        assert trained.align_text(samples, rate, " ".join(words), speaker).words == words
    assert len(speaker.memory.features) == 3
    assert speaker.memory.fmllr is not None
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * rate)
    trained.align_text(noise, rate, " ".join(clips[0][0]), speaker)
    assert len(speaker.memory.features) == 3


def test_the_memory_starts_anew_for_another_voice(trained, rate, clips):
    speaker = Speaker()
    for _, samples in clips:
        trained.transcribe(samples, rate, speaker=speaker)
    assert len(speaker.memory.features) > 3
    deeper = soxr.resample(clips[0][1], rate, 1.2 * rate)
    assert summary(trained.transcribe(deeper, rate, speaker=speaker)) == summary(
        trained.transcribe(deeper, rate)
    )
    assert len(speaker.memory.features) == 1


def test_a_speaker_of_another_model_is_refused(trained, rate, clips):
    speaker = Speaker()
    trained.transcribe(clips[0][1], rate, speaker=speaker)
    acoustics = replace(trained.recogniser.acoustics, adaptation=None)
    other = replace(trained, recogniser=replace(trained.recogniser, acoustics=acoustics))
    with pytest.raises(SonorantError, match="another model"):
        other.stream(rate, speaker)


def test_the_command_prints_each_result_before_its_input_ends(model, trained, rate, talk, tmp_path):
    samples = talk[0][:-rate]
    soundfile.write(tmp_path / "talk.wav", samples, rate)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*SONORANT, "stream", model], **pipes) as process:
        process.stdin.write((tmp_path / "talk.wav").read_bytes() + b"\0")
        process.stdin.flush()
        records = [json.loads(process.stdout.readline())]
        process.stdin.close()
        records += map(json.loads, process.stdout)
    assert process.returncode == 0
    assert [record["final"] for record in records[:: len(records) - 1]] == [False, True]
    words = [word for record in records if record["final"] for word in record["words"]]
    expected, times, _ = streamed(trained, rate, [samples])[-1]
    assert tuple(word["word"] for word in words) == expected
    np.testing.assert_allclose([[word["start"], word["end"]] for word in words], times, atol=1e-3)
