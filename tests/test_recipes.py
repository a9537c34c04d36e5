"""Recipes from their corpora to their reports."""

import json
import re
import shutil
import sys

import numpy as np
import pytest
import soundfile
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sonorant_recipes.experiments import listening

import sonorant
from harness import write_data_directory
from sonorant import SonorantError, registry
from sonorant.testing import tone_corpus
from support import DEMO, ROOT, SONORANT, call, shown, write

SMALL = {"network.layers": "64", "network.most_steps": 300, "baseline.segments": 20}


@pytest.fixture(scope="module")
def ogi(tmp_path_factory):
    """A miniature in the real layout, with its tags, numerals, letter cases and line ends."""
    folder = tmp_path_factory.mktemp("ogi")
    for speaker in range(1, 13):
        for audio in DEMO.glob(f"speech/AD-{speaker}.p*"):
            target = folder / "SPEECH" / str(speaker // 10) / f"{audio.stem}.WAV"
            target.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(target, *soundfile.read(audio))
            text = (DEMO / "trans" / f"{audio.stem}.txt").read_text().strip()
            text = re.sub(r"\bo\b", "oh", text).replace("six", "6").upper()
            write(folder / "trans" / f"{audio.stem.lower()}.txt", f"<bn> {text}<bs>\r\n")
            write(folder / "labels" / f"{audio.stem}.phn", "MillisecondsPerFrame: 1.0\r\n")
    return folder


@pytest.fixture(scope="module")
def finished(ogi, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    sonorant.run("alphadigits", out, corpus=ogi, settings={**SMALL, "tables": "all"})
    return out


def test_the_reader_cleans_transcripts_and_keeps_speakers_apart(ogi):
    corpus = registry.create("corpus", "alphadigits").read(ogi)
    parts = corpus.train, corpus.dev, corpus.test
    assert [len({u.speaker for u in part}) for part in parts] == [10, 1, 1]
    assert sum(map(len, parts)) == 144 and not corpus.synthetic
    for utterance in corpus.train:
        assert (
            " ".join(utterance.words)
            == (DEMO / "trans" / f"{utterance.id}.txt").read_text().strip()
        )
    assert (len(corpus.lexicon.words[1:]), len(set(corpus.lexicon.phones) - {"SPN"})) == (36, 30)


def test_the_users_lists_are_followed_and_checked(ogi, tmp_path):
    write(tmp_path / "train.list", "speech/0/AD-1.p1.wav\nad-1.p2\n")
    write(tmp_path / "test.list", "AD-2.p1\n")
    reader = registry.create("corpus", "alphadigits", lists=str(tmp_path))
    corpus = reader.read(ogi)
    assert [u.id for u in (*corpus.train, *corpus.test)] == ["AD-1.p1", "AD-1.p2", "AD-2.p1"]
    write(tmp_path / "test.list", "AD-1.p2\n")
    with pytest.raises(SonorantError, match=r"train\.list has"):
        reader.read(ogi)


def test_the_demo_is_labelled_synthetic():
    assert "synthetic" in registry.create("recipe", "alphadigits").read(None).label


def test_every_system_writes_its_outputs(finished):
    systems = json.loads((finished / "results.json").read_text())["systems"]
    assert list(systems) == [
        "tri",
        "dissertation-first",
        "dissertation-own",
        "dissertation",
        "hmmlearn",
        "mono",
        "tri-svm",
        "tri+svm",
        "sat",
        "sat+svm",
        "best",
    ]
    for name, figures in systems.items():
        assert figures["words"] == 72 and figures["wer"] < 50
        assert len((finished / "hyp" / f"{name}.txt").read_text().splitlines()) == 12
        assert sonorant.Model.load(finished / "models" / name).system == name


def test_the_dissertations_tables_are_there_and_agree(finished):
    tables = json.loads((finished / "results.json").read_text())["tables"]
    rows = {title: found[0]["rows"] for title, found in tables.items()}
    sizes = {"Segment proportions": 3, "Kernel parameters": 7, "Errors by word class": 7}
    sizes |= {
        "Normalisation factor": 9,
        "Oracle experiments": 4,
        "The dissertation's future work": 7,
    }
    sizes |= {"Mislabelled data": 4}
    assert {title: len(rows[title]) for title in sizes} == sizes
    oracles = rows["Oracle experiments"]
    assert oracles[0][3] == rows["Segment proportions"][1][1] == rows["Kernel parameters"][4][1]
    assert oracles[2][3] <= rows["Kernel parameters"][4][2]
    assert sum(rows["Segmentation errors"][0][1:]) == 12


def test_the_first_table_starts_with_the_dissertations_systems(finished):
    results = json.loads((finished / "results.json").read_text())
    rows = results["tables"]["Word errors"][0]["rows"]
    assert [row[-2:] for row in rows[:4]] == [["dissertation", x] for x in (11.9, 11, 11.8, 10.6)]
    assert all(row[-2:] == ["ours", None] for row in rows[4:])
    for name, segmentation in zip(
        [row[0] for row in rows[1:4]], ("first", "own", "own"), strict=True
    ):
        ranking = sonorant.Model.load(finished / "models" / name).recogniser.ranking
        (svms,) = ranking.rescorers
        assert svms.segmentation == segmentation and not ranking.rescoring_beam
        assert bool(ranking.weights.lm_weight) == (name == "dissertation")
        # There are three regions of 39 features and a duration, and the priors are at full power.
        assert svms.classifier.machine.vectors.shape[1] == 118
        assert svms.classifier.machine.kernel.gamma == 0.7
        assert np.exp(svms.log_priors).sum() == pytest.approx(1)


def test_the_factors_ends_are_the_hmms_alone_and_the_svms_alone(finished):
    results = json.loads((finished / "results.json").read_text())
    rows = {title: found[0]["rows"] for title, found in results["tables"].items()}
    factors, overall = rows["Normalisation factor"], rows["Errors by word class"][-1]
    assert [factors[-2][1], factors[0][1], factors[-1][1]] == overall[1:4]
    summed = results["systems"]["dissertation"]["weights"]
    for part, name in {"hmm": "tri", "rescorer": "dissertation-own"}.items():
        assert summed[part] | {"scale": 1} == results["systems"][name]["weights"] | {"scale": 1}
    assert factors[-1][0] == f"{summed['extra']['svm'] * summed['lm_weight']:.1f} (tuned)"


def test_a_rerun_reads_the_cache_unless_an_option_changed(ogi, finished):
    def entries_after(settings):
        sonorant.run("alphadigits", copy, corpus=ogi, settings={"systems": "tri", **settings})
        return len(list((copy / "cache").glob("*.npz")))

    copy = shutil.copytree(finished, finished.with_name("rerun"))
    before = len(list((copy / "cache").glob("*.npz")))
    assert entries_after({}) == before < entries_after({"tri.states": 130})


def test_the_report_shows_every_part_in_chromium(chromium, finished, tmp_path):
    page = shown(chromium, finished / "report.html", tmp_path)
    for title in (
        "Word errors",
        "Score combination",
        "Aligned errors",
        "Phone confusions",
        "Time by",
    ):
        assert f"<h2>{title}" in page
    clips = page.count('src="data:audio/mpeg')
    assert (
        page.count('src="data:image/png') == 5 and page.count('src="data:image/jpeg') == clips > 0
    )
    assert page.count("src=") == 5 + 2 * clips


PROBE = """<script>
addEventListener("load", async () => {
  const audio = document.querySelector("audio"), picture = document.querySelector(".clip img");
  const bytes = Uint8Array.from(atob(audio.src.split(",")[1]), (c) => c.charCodeAt(0));
  document.body.style.width = "320px";
  picture.loading = "eager";
  audio.play = () => (document.title = `from ${audio.currentTime}`, new Promise(() => {}));
  document.querySelector(".clip button").click();
  const sound = await new OfflineAudioContext(1, 1, 8000).decodeAudioData(bytes.buffer);
  await picture.decode();
  const facts = [document.body.scrollWidth, sound.duration, picture.naturalWidth];
  document.body.dataset.facts = facts.join(" ");
});
</script>"""


def test_errors_can_be_heard_on_a_narrow_screen_and_markup_stays_text(chromium, tmp_path):
    markup = "<script>document.write('ra'+'n!')</script>"
    tone_corpus(tmp_path)
    for file in tmp_path.glob("t*/*/*.txt"):
        write(file, file.read_text().replace("do ", f"{markup} ") + "mi" * ("test" in file.parts))
    write(tmp_path / "lexicon.txt", f"{markup} d o\n" + (tmp_path / "lexicon.txt").read_text())
    settings = {"systems": "mono", "corpus.lexicon": "lexicon.txt"}
    clip = next(
        s
        for s in sonorant.run(
            "custom", tmp_path / "out", corpus=tmp_path, settings=settings
        ).sections
        if s.clips
    ).clips[0]
    page = write(tmp_path / "page.html", (tmp_path / "out/report.html").read_text() + PROBE)
    dom = shown(chromium, page, tmp_path / "profile")
    assert (
        "ran!" not in dom
        and ">&lt;script&gt;document.write('ra'+'n!')&lt;/script&gt;</button>" in dom
    )
    width, seconds, columns = map(float, re.search(r'data-facts="(.*?)"', dom)[1].split())
    assert width <= 360 and columns == pytest.approx(200 * clip.seconds, abs=2)
    assert seconds == pytest.approx(clip.seconds, abs=0.2)
    assert f"<title>from {clip.tiers['reference'][0].start}<" in dom


def test_a_report_stays_small_however_many_errors(tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "MOST_BYTES", 20_000)
    tone_corpus(tmp_path)
    for file in tmp_path.glob("test/*/*.txt"):
        write(file, "mi mi")
    results = sonorant.run(
        "custom", tmp_path / "out", corpus=tmp_path, settings={"systems": "mono"}
    )
    (section,) = (section for section in results.sections if section.clips)
    assert len(section.clips) < 8 and section.text.startswith(f"{len(section.clips)} of the 8")


def test_train_and_decode_reproduce_the_recipe_on_an4(shared, tmp_path):
    """Only training speakers are used: a third of them, and some of those as the test set."""
    full = registry.create("corpus", "an4").read(shared / "corpora/an4")
    speakers, etc = sorted({u.speaker for u in full.train})[::3], tmp_path / "an4/etc"
    test = speakers[2::6]
    for part, chosen in {"train": set(speakers) - set(test), "test": test}.items():
        spoken = [u for u in full.train if u.speaker in chosen]
        lines = (f"<s> {' '.join(u.words)} </s> ({u.id})\n" for u in spoken)
        write(etc / f"an4_{part}.transcription", "".join(lines))
        write_data_directory(tmp_path / part, spoken)
    for name in ("etc/an4.dic", "etc/an4.lm", "wav"):
        (etc.parent / name).symlink_to(shared / "corpora/an4" / name)
    recipe = sys.executable, ROOT / "recipes/an4.py", "--corpus", etc.parent
    call(*recipe, "--set", "systems=tri,tri+svm", "--out", "run", cwd=tmp_path)
    language = "--lexicon", etc / "an4.dic", "--lm", etc / "an4.lm"
    call(
        *SONORANT,
        "train",
        "train",
        *language,
        "--system",
        "tri+svm",
        "--out",
        "model",
        cwd=tmp_path,
    )
    call(*SONORANT, "decode", "model", "test", "--out", "out", cwd=tmp_path)
    assert (tmp_path / "out/text").read_text() == (tmp_path / "run/hyp/tri+svm.txt").read_text()
    assert sonorant.score(tmp_path / "test/text", tmp_path / "out/text").wer < 25


def test_deterding_in_both_layouts_and_beside_libsvm(shared, tmp_path):
    folder, reader = shared / "corpora/deterding", registry.create("corpus", "deterding")
    uci, book = (reader.read(folder / name) for name in ("vowel-context.data", "Vowel.txt"))
    assert (len(uci.train.classes), len(uci.test.classes)) == (528, 462)
    for name, values in vars(uci.train).items():
        np.testing.assert_allclose(values, getattr(book.train, name), atol=1e-3)
    settings = {"classifiers": "svc-pairs", "gammas": 0.5, "costs": 10}
    results = sonorant.run("deterding", tmp_path, corpus=folder, settings=settings)
    assert "462 test frames. The dissertation gives 476" in results.sections[0].text
    pairs = SVC(gamma=0.5, C=10, break_ties=True)
    ours = results.sections[1].tables[0].rows[3][1], results.systems["tuned"]["error"]
    for error, oracle in zip(ours, (OneVsRestClassifier(pairs), pairs), strict=True):
        oracle.fit(uci.train.vectors, uci.train.classes)
        right = oracle.score(uci.test.vectors, uci.test.classes)
        assert error == pytest.approx(100 * (1 - right), abs=0.25)
