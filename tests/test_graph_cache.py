"""HCLG is compiled when it is first searched, and a large one is kept in the user's cache."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import soundfile

import sonorant
from sonorant.data.ngram import NGramModel
from sonorant_decoder.decoder import BeamDecoder
from sonorant_systems import graph_cache
from support import DEMO, ROOT

SPEECH = soundfile.read(DEMO / "speech/AD-1.p1.opus")


@pytest.fixture(scope="module")
def trained():
    return sonorant.Model.load(ROOT / "tests/format-1/0.3.0/sat")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(graph_cache, "FEWEST_CACHED", 0)
    return tmp_path / "cache/sonorant"


@pytest.fixture
def compilations(monkeypatch):
    calls, compile_graph = [], BeamDecoder.language_graph

    def counted(*arguments):
        calls.append(arguments)
        return compile_graph(*arguments)

    monkeypatch.setattr(BeamDecoder, "language_graph", counted)
    return calls


def without_graph(model, lm=None):
    return replace(model, recogniser=model.recogniser.with_language(None, lm))


def test_alignment_compiles_nothing_and_decoding_compiles_once(trained, cache, compilations):
    model, expected = without_graph(trained), trained.transcribe(*SPEECH).text
    assert model.align_text(*SPEECH, expected).text == expected
    assert not compilations and not cache.exists()
    with ThreadPoolExecutor(3) as threads:
        texts = list(threads.map(lambda _: model.transcribe(*SPEECH).text, range(3)))
    assert texts == [expected] * 3
    assert len(compilations) == 1


def test_a_later_run_reads_the_graph_and_a_save_leaves_it_out(
    trained, cache, compilations, tmp_path, caplog
):
    model = without_graph(trained)
    text = model.transcribe(*SPEECH).text
    model.save(tmp_path / "model")
    loaded = sonorant.Model.load(tmp_path / "model")
    assert loaded.recogniser.language.graph is None
    assert loaded.transcribe(*SPEECH).text == text
    assert len(compilations) == caplog.text.count("Compiling") == 1


@pytest.mark.parametrize("share", [0, 0.5, 0.99])
def test_a_damaged_graph_is_compiled_again(trained, cache, compilations, share):
    text = without_graph(trained).transcribe(*SPEECH).text
    (file,) = cache.iterdir()
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    assert [without_graph(trained).transcribe(*SPEECH).text for _ in range(2)] == [text] * 2
    assert len(compilations) == 2


def test_a_stale_graph_is_never_used_and_old_ones_go(trained, cache, compilations, monkeypatch):
    for word in trained.recogniser.lexicon.words[1:7]:
        model = without_graph(trained, NGramModel.open_loop([word]))
        assert set(model.transcribe(*SPEECH).words) <= {word}
    model.with_settings({"decoder.pause": 0.2}).transcribe(*SPEECH)
    monkeypatch.setattr(graph_cache, "code_version", lambda: "a later release")
    without_graph(model).transcribe(*SPEECH)
    assert len(compilations) == 8
    assert len(list(cache.iterdir())) == graph_cache.MOST_FILES


def test_decoding_works_where_nothing_can_be_written(trained, cache, caplog):
    cache.parent.write_text("a file, so that no folder can be made here")
    assert without_graph(trained).transcribe(*SPEECH).text == trained.transcribe(*SPEECH).text
    assert "cannot be kept" in caplog.text
