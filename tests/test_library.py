"""The toolkit from a notebook: data in memory, wrong types, and exchange with kaldiio."""

import csv
import inspect
import pickle
import weakref
from collections.abc import Mapping
from dataclasses import replace

import kaldiio
import numpy as np
import pytest
import soundfile
from matplotlib.figure import Figure

import sonorant
from sonorant import Dataset, Recording, SonorantError
from sonorant.formats.folder import read_data
from sonorant.formats.lexicon import read_lexicon
from sonorant_notebook.lexicons import write_any_lexicon
from support import DEMO, LEXICON, copy_speakers, write

FUNCTIONS = [name for name in sonorant.__all__ if inspect.isfunction(getattr(sonorant, name))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    copy_speakers(DEMO, range(1, 5), folder / "audio")
    assert not sonorant.features(folder / "audio", folder / "features", jobs=1)
    return folder


@pytest.fixture(scope="module")
def lexicon():
    words = {}
    for entry in read_lexicon(LEXICON).entries():
        words.setdefault(entry.word, []).append(list(entry.phones))
    return words


@pytest.fixture(scope="module")
def trained(folder, lexicon):
    return sonorant.train(folder / "audio", lexicon=lexicon, system="mono", jobs=1)


def texts(result):
    return {key: transcript.text for key, transcript in result.transcripts.items()}


def test_nothing_is_written_without_out(trained, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    decoded = sonorant.decode(trained, folder / "audio", jobs=1)
    aligned = sonorant.align(trained, folder / "audio", jobs=1)
    assert not list(tmp_path.iterdir())
    assert sonorant.score(aligned.transcripts, decoded.transcripts).wer < 10
    assert texts(decoded) == texts(sonorant.decode(trained, folder / "audio", "out", jobs=1))
    assert max(len(repr(result)) for result in (decoded, aligned)) < 200
    with pytest.raises(SonorantError, match="`out`"):
        sonorant.align(trained, folder / "audio", export="srt")


def test_records_agree_with_the_exported_table(trained, folder, tmp_path):
    aligned = sonorant.align(trained, folder / "audio/1", tmp_path, export="csv", jobs=1)
    key, transcript = next(iter(aligned.transcripts.items()))
    with (tmp_path / "intervals.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["utterance"] == key]
    for tier, records in {
        "word": transcript.word_records(),
        "phone": transcript.phone_records(),
    }.items():
        assert [(r[tier], r["start"], r["end"], r["word"]) for r in records] == [
            (row["label"], float(row["start"]), float(row["end"]), row["word"])
            for row in rows
            if row["tier"] == tier
        ]
    assert transcript.text in repr(transcript) and len(repr(transcript)) < 300


def test_a_plot_has_the_labels_over_the_sound_of_its_time(trained, folder):
    transcripts = sonorant.align(trained, folder / "audio/1", jobs=1).transcripts
    transcript = next(iter(transcripts.values()))
    labels = [r["phone"] for r in transcript.phone_records()] + list(transcript.words)
    assert [text.get_text() for text in transcript.plot(ax=Figure().subplots()).texts] == labels
    cut = transcript.plot(end=transcript.word_times[1, 0] + 0.002, ax=Figure().subplots())
    assert cut.texts[-1].get_text() == transcript.words[0]
    click = np.zeros(44_100)
    click[22_050] = 0.5
    image = transcript.plot(click, 44_100, start=0.2, end=0.9, ax=Figure().subplots()).images[0]
    levels, (left, right, *_) = image.get_array().sum(axis=0), image.get_extent()
    assert left + (right - left) * (levels.argmax() + 0.5) / len(levels) == pytest.approx(
        0.5, abs=0.003
    )
    with pytest.raises(SonorantError, match="Give the audio"):
        replace(transcript, utterance=None).plot()


def test_kaldiio_reads_our_features_and_we_read_its_own(folder, tmp_path):
    ours = sonorant.read_archive(folder / "features/feats.scp")
    theirs = kaldiio.load_scp(str(folder / "features/feats.scp"))
    assert list(ours) == list(theirs)
    assert all(np.array_equal(ours[key], theirs[key]) for key in ours)
    some = dict(list(ours.items())[:2])
    for options in ({}, {"text": True}, {"compression_method": 2}, {"compression_method": 5}):
        scp = str(tmp_path / "a.scp")
        kaldiio.save_ark(str(tmp_path / "a.ark"), some, scp=scp, **options)
        for key, matrix in sonorant.read_archive(scp).items():
            np.testing.assert_allclose(matrix, kaldiio.load_scp(scp)[key], atol=1e-4)


def test_a_mapping_of_matrices_gives_what_its_directory_does(folder, lexicon):
    directory = folder / "features"
    (directory / "wav.scp").unlink()
    data = Dataset(
        kaldiio.load_scp(str(directory / "feats.scp")), directory / "text", directory / "utt2spk"
    )
    model = sonorant.train(data, lexicon=lexicon, system="mono", jobs=1)
    decoded = sonorant.decode(model, data, jobs=1)
    assert texts(decoded) == texts(sonorant.decode(model, directory, jobs=1))
    assert sonorant.score(directory, decoded.transcripts).wer < 10


def test_matrices_are_fetched_one_at_a_time(tmp_path):
    alive = weakref.WeakValueDictionary()

    class Lazy(Mapping):
        most = 0

        def __getitem__(self, key):
            alive[key] = matrix = np.full((5, 3), float(key))
            self.most = max(self.most, len(alive))
            return matrix

        def __iter__(self):
            return map(str, range(40))

        def __len__(self):
            return 40

    lazy = Lazy()
    assert not sonorant.features(lazy, tmp_path, jobs=1)
    assert lazy.most <= 3
    assert sonorant.read_archive(tmp_path / "feats.scp")["39"].max() == 39


def test_every_form_of_audio_gives_the_same_words(trained, folder, tmp_path):
    utterance = read_data(folder / "audio")[0]
    samples, rate = soundfile.read(utterance.audio, dtype="int16")
    soundfile.write(tmp_path / "a b.wav", samples, rate)
    soundfile.write(tmp_path / "a.wav", samples, rate)
    scp = write(tmp_path / "wav.scp", f"a {tmp_path / 'a.wav'}\n")
    forms = {"a": Recording(samples, rate)}, {"a": tmp_path / "a b.wav"}, kaldiio.load_scp(str(scp))
    expected = {"a": trained.transcribe(samples, rate).text}
    assert all(texts(sonorant.decode(trained, form, jobs=1)) == expected for form in forms)


@pytest.mark.parametrize(
    "form",
    [
        {"a": ["AH", "EY"], "new york": ["N Y"], "x": ["1 2"]},
        {"a": [["AH"], ["EY"]], "new york": "N Y", "x": [("1", "2")]},
        [("a", "AH"), ("a", ["EY"]), ("new york", "N Y"), ("x", "1 2", 1)],
    ],
)
def test_the_forms_of_a_lexicon(form, tmp_path):
    write_any_lexicon(tmp_path / "lexicon", form)
    entries = [(e.word, " ".join(e.phones)) for e in read_lexicon(tmp_path / "lexicon").entries()]
    assert entries == [("a", "AH"), ("a", "EY"), ("new_york", "N Y"), ("x", "1 2")]


def test_a_bad_lexicon_is_named_without_a_temporary_path(trained, folder):
    with pytest.raises(SonorantError, match=r"^add_words: The lexicon has phones .* lacks: QQ"):
        sonorant.decode(trained, folder / "audio", add_words={"zed": ["QQ", "QQ"]})
    with pytest.raises(SonorantError, match="reserved"):
        sonorant.validate(folder / "audio", lexicon={"#": "HH AE SH"})


def test_scoring_dicts_and_lists(tmp_path):
    references, hypotheses = ["one two (u1)", "Three, four"], [["one", "too"], "three four five"]
    files = [
        write(tmp_path / "ref", "a1 one two (u1)\na2 Three, four\n"),
        write(tmp_path / "hyp", "a1 one too\na2 three four five\n"),
    ]
    by_id = dict(zip(["a1", "a2"], hypotheses, strict=True))
    expected = sonorant.score(*files)
    assert (expected.substitutions, expected.insertions) == (1, 1)
    assert sonorant.score(np.array(references), iter(hypotheses)) == expected
    assert sonorant.score(files[0], by_id) == expected
    with pytest.raises(SonorantError, match="has 2 utterances and `hypothesis` has 1"):
        sonorant.score(references, hypotheses[:1])
    with pytest.raises(SonorantError, match=r"`hypothesis\[1\]` takes a string"):
        sonorant.score(references, ["one", None])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_argument_refuses_a_wrong_type(name):
    function = getattr(sonorant, name)
    parameters = inspect.signature(function).parameters
    required = [key for key, p in parameters.items() if p.default is p.empty]
    for key in parameters:
        # The arguments are checked in order, so the others need only be of a right type.
        usual = {"samples": np.zeros(9), "rate": 8000, "size": 1, "runs": []}
        arguments = {other: usual.get(other, "x") for other in required} | {key: 1j}
        with pytest.raises(SonorantError, match=f"{name}: `{key}` takes .*, not complex"):
            function(**arguments)
    assert pickle.loads(pickle.dumps(function)) is function


def test_what_a_wrong_type_says():
    with pytest.raises(SonorantError, match=r"`samples` takes an array of numbers, not str"):
        sonorant.extract("speech.wav", 16000)
    with pytest.raises(SonorantError, match=r"`samples` takes an array of numbers, not list"):
        sonorant.extract([[1, 2], [3]], 16000)
    with pytest.raises(SonorantError, match=r"`tiers` takes a list \(each item a string\), not"):
        sonorant.validate("data", tiers="Ana")
    with pytest.raises(SonorantError, match=r"`data\['a'\]` takes a Recording\(samples, rate\)"):
        sonorant.validate({"a": np.zeros(16000)})
    assert sonorant.extract([0.0] * 800, np.float64(8000)).frames.shape[0] == 8


def test_results_print_briefly(trained, folder, lexicon, tmp_path):
    results = [
        sonorant.plugins(),
        sonorant.validate(folder / "audio", lexicon={"one": "W AH N"}, jobs=1),
        sonorant.score(["one"] * 99, ["two"] * 99),
        sonorant.lm_train(folder / "audio", tmp_path / "lm.arpa", lexicon=lexicon),
        sonorant.adapt(trained, folder / "audio/1", tmp_path / "model", lexicon=lexicon, jobs=1),
    ]
    assert max(len(repr(result)) for result in results) < 300


def test_a_set_is_refused_where_order_matters():
    with pytest.raises(sonorant.SonorantError, match="not set"):
        sonorant.score({"one two", "three"}, ["one two", "three"])


def test_without_a_folder_a_failed_utterance_is_logged(model, caplog):
    assert not sonorant.decode(model, {"a": "absent.wav"}).transcripts
    assert "Skipped a" in caplog.text
