"""`sonorant adapt`, on a synthetic language of tones, with a person who puts boundaries late."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import registry
from sonorant.cli import main
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import read_tiers, write_textgrid
from sonorant.gmm import GmmHmm, Mixtures
from sonorant.testing import tone_corpus, tone_speech
from sonorant_authoring.miniature import RATE, WORDS
from sonorant_hmm.map_adaptation import PRIOR_FRAMES
from sonorant_refiner.pairing import Labelling, Pairing
from sonorant_refiner.reviewing import reviewed_times
from support import refusal, write

DELAY = 0.01234567  # Praat does not round the times of boundaries that are dragged.


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    """A folder with a `model`, a `long` recording, and the model's alignment of it in `aligned`."""
    folder = tmp_path_factory.mktemp("tones")
    tone_corpus(folder)
    quick = {"refiner.classifier.steps": "60,60", "refiner.classifier.rate": 0.01}
    sonorant.train(
        folder / "train", folder / "model", lexicon=folder / "lexicon.txt", settings=quick
    )
    sentences = np.random.default_rng(0).choice(WORDS, (30, 4)).tolist()
    write(folder / "long/talk.txt", " ".join(" ".join(words) for words in sentences))
    samples = np.concatenate([tone_speech(words, n) for n, words in enumerate(sentences)])
    soundfile.write(folder / "long/talk.wav", samples / 32768, RATE)
    sonorant.align(folder / "model", folder / "long", folder / "aligned")
    return folder


def later(tier, until=np.inf, delay=lambda time: DELAY):
    def moved(time):
        return time + delay(time) if time < until else time

    return Tier(tier.name, [Interval(moved(a), moved(b), text) for a, b, text in tier.intervals])


def relabelled(tier, label):
    return replace(tier, intervals=[i._replace(text=label(i.text)) for i in tier.intervals])


def with_closures(tier):
    """Split each d in two, as TIMIT does, and give the other phones new names."""
    intervals = []
    for start, end, text in tier.intervals:
        middle = (start + end) / 2
        halves = [Interval(start, middle, "dcl"), Interval(middle, end, "d")]
        intervals += halves if text == "d" else [Interval(start, end, f"x{text}x")]
    return replace(tier, intervals=intervals)


def first_part(tier):
    return replace(tier, intervals=[i for i in tier.intervals if i.start < 12])


def corrected(tones, folder, edit, with_text=True):
    shutil.copytree(tones / "long", folder)
    if not with_text:
        (folder / "talk.txt").unlink()
    tiers = {tier.name: tier for tier in read_tiers(tones / "aligned/talk.TextGrid", folder)}
    seconds = soundfile.info(folder / "talk.wav").duration
    write_textgrid(folder / "talk.TextGrid", edit(tiers["words"], tiers["phones"]), seconds)
    return folder


EDITS = {
    "both tiers": lambda words, phones: [later(words), later(phones)],
    "words only": lambda words, phones: [later(words)],
    "words moved, phones left": lambda words, phones: [later(words), phones],
    "first third corrected": lambda words, phones: [later(words, 12), later(phones, 12)],
    "first third labelled": lambda words, phones: [first_part(later(t)) for t in (words, phones)],
    "a speaker's tiers": lambda *tiers: [replace(later(t), name=f"Ana - {t.name}") for t in tiers],
    "capitals and stress": lambda words, phones: [
        relabelled(later(words), str.upper),
        relabelled(later(phones), lambda text: f"{text.upper()}1"),
    ],
    "another phone set": lambda words, phones: [later(words), with_closures(later(phones))],
}


WITHOUT_TEXT = ("words only", "first third labelled", "a speaker's tiers", "another phone set")


@pytest.mark.parametrize(
    ("edit", "with_text"),
    [*((edit, edit not in WITHOUT_TEXT) for edit in EDITS), ("first third corrected", False)],
)
def test_it_learns_to_put_boundaries_later(edit, with_text, tones, tmp_path):
    data = corrected(tones, tmp_path / "data", EDITS[edit], with_text)
    adapted = sonorant.adapt(tones / "model", data, tmp_path / "model")
    assert not adapted.faults
    assert adapted.corrections.before.mean_ms > 10 and adapted.corrections.after.mean_ms < 4
    words = ["dore", "mi", "medi", "do", "re"]
    before, after = (
        sonorant.Model.load(folder / "model").align_text(
            tone_speech(words, 77), RATE, " ".join(words)
        )
        for folder in (tones, tmp_path)
    )
    assert np.median(after.word_times - before.word_times) == pytest.approx(DELAY, abs=0.003)


def test_corrections_that_teach_nothing_leave_the_refiner_alone(tones, tmp_path, capsys):
    def erratic(time):
        return DELAY * np.sign(np.sin(1e5 * time)) * (np.sin(7e4 * time) > 0.5)

    data = corrected(tones, tmp_path / "data", lambda _, phones: [later(phones, delay=erratic)])
    assert main(["adapt", str(tones / "model"), str(data), "--out", str(tmp_path / "model")]) == 0
    assert "no gain" in capsys.readouterr().out
    assert sonorant.Model.load(tmp_path / "model").refiner.scorer is None


def test_scattered_corrections_count_alike_with_and_without_a_text_file(tones, tmp_path):
    def edit(words, phones):
        starts = {interval.start for interval in phones.intervals[5::9]}
        return [
            later(tier, delay=lambda time: 0.015 * (time in starts)) for tier in (words, phones)
        ]

    folders = [corrected(tones, tmp_path / str(text), edit, text) for text in (True, False)]
    with_text, without = (
        sonorant.adapt(tones / "model", data, tmp_path / f"model-{data.name}").corrections
        for data in folders
    )
    assert with_text.boundary_count > 200
    assert (without.boundary_count, without.before) == (with_text.boundary_count, with_text.before)


@pytest.mark.parametrize("with_text", [True, False])
def test_our_own_output_is_no_correction(with_text, tones, tmp_path):
    data = corrected(tones, tmp_path / "data", lambda *tiers: tiers, with_text)
    assert sonorant.adapt(tones / "model", data, tmp_path / "model").corrections.boundary_count == 0


def test_transcripts_alone_fit_the_gaussians(tones, tmp_path):
    adapted = sonorant.adapt(tones / "model", tones / "test", tmp_path)
    old, new = (
        m.recogniser.acoustics for m in (sonorant.Model.load(tones / "model"), adapted.model)
    )
    assert adapted.seconds > 5 and adapted.corrections.boundary_count == 0
    assert not np.allclose(old.model.mixtures.means, new.model.mixtures.means)
    assert adapted.model.transcribe(tone_speech(["mi", "dore", "medi"]), RATE).words[0] == "mi"


def test_the_model_cannot_be_its_own_output(tones, capsys):
    model = tones / "model"
    assert "new folder" in refusal(capsys, "adapt", model, tones / "test", "--out", model)


def test_phones_without_words_are_refused(tones, tmp_path, capsys):
    data = corrected(tones, tmp_path / "data", lambda _, phones: [later(phones)], with_text=False)
    assert "no words" in refusal(capsys, "adapt", tones / "model", data, "--out", tmp_path / "out")


def test_map_weighs_the_new_frames_against_the_prior(workspace):
    ones = np.ones((2, 3), np.float32)
    mixtures = Mixtures(np.arange(3), ones[:, 0], 0 * ones, ones)
    examples = [(np.full((10, 3), 4, np.float32), np.zeros(10, np.int32))] * 2
    model = registry.command("map-means")(GmmHmm(None, None, mixtures), examples, workspace)
    np.testing.assert_allclose(model.mixtures.means[:, 0], [4 * 20 / (20 + PRIOR_FRAMES), 0])


def test_inserted_and_deleted_phones_cost_only_their_own_boundaries():
    aligned = Labelling(["", *"abcdef", ""], np.arange(9) / 10)
    # The person relabelled b, deleted d, and found a glottal stop at the start of f.
    edges = [0.11, 0.21, 0.31, 0.45, 0.61, 0.64, 0.71]
    manual = Labelling.of(
        list(map(Interval, edges[:-1], edges[1:], ["A1", "x", "c", "e", "ʔ", "f"]))
    )
    times = Pairing([(manual, aligned)]).times(manual, aligned)
    np.testing.assert_allclose(times[1:-1], [0.11, 0.21, 0.31, np.nan, np.nan, 0.61, 0.71])


def test_refinement_can_be_turned_off(tones):
    model, samples = sonorant.Model.load(tones / "model"), tone_speech(["dore", "mi"])
    on_frames = model.with_settings({"refine": "false"}).align_text(samples, RATE, "dore mi")
    np.testing.assert_allclose(on_frames.phone_times[1:, 0] % 0.01, 0.0075)
    starts = model.align_text(samples, RATE, "dore mi").phone_times[:, 0]
    np.testing.assert_allclose(starts, 0.09 * np.arange(8), atol=0.005)


@pytest.mark.parametrize("delay", [DELAY, 0.012])
@pytest.mark.parametrize("scatter", [0, 0.001])
def test_only_the_corrected_stretch_counts(delay, scatter):
    """`scatter` is how far a new alignment is from the one that was corrected."""
    written = np.arange(1000) / 10
    ours = written + np.random.default_rng(0).normal(0, scatter, 1000)
    phone_times = written + delay * ((written >= 20) & (written < 30))
    used = np.flatnonzero(np.isfinite(reviewed_times(np.array([phone_times, written]), ours)))
    assert 180 <= used.min() <= 200 and 299 <= used.max() < 320 and len(used) >= 100


@pytest.mark.parametrize(("every", "is_used"), [(3, True), (25, False)])
def test_rounded_corrections_are_told_from_the_strays_of_a_new_alignment(every, is_used):
    written = np.arange(1000) / 10
    ours = written + np.random.default_rng(0).normal(0, 0.001, 1000)
    phone_times = (written + 0.015 * (np.arange(1000) % every == 0)).round(4)
    assert (np.isfinite(reviewed_times(np.array([phone_times, written]), ours)) == is_used).all()
