"""Speech to EMA: its parts against slow oracles, and its commands on synthetic speakers."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, pearsonr
from sklearn.kernel_ridge import KernelRidge

import sonorant
from sonorant import registry
from sonorant.cli import main
from sonorant.data.mocha_layout import MOCHA_CHANNELS
from sonorant.data.track import EmaRecording, Track
from sonorant.interfaces.inversion import Examples
from sonorant.options import configured
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.blending import member_weights
from sonorant_ema.errors import TrackErrors
from sonorant_ema.formats.track_table import write_track_table
from sonorant_ema.formats.tracks import read_track
from sonorant_ema.reading import EmaReader
from sonorant_ema.trajectory import most_likely_path
from sonorant_network.regressors import Mdn, _mixture
from support import refusal, shown

REGRESSORS = ["svr", "ridge", "mlp", "mdn", "tmdn", "gmm", "gmm-mlpg"]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    write_corpus(folder, 16)
    return folder


@pytest.fixture(scope="module")
def finished(simulated, tmp_path_factory):
    out = tmp_path_factory.mktemp("mocha")
    sonorant.run("mocha", out, corpus=simulated, settings={"systems": "gmm,paper"})
    return out


def examples(count=1500):
    """Inputs that move smoothly, as speech does, and two functions of them."""
    inputs = 1.4 * np.sin(np.arange(count)[:, None] / [11.3, 17.9, 29.1]).astype(np.float32)
    targets = np.column_stack([np.sin(inputs[:, 0]), inputs[:, 1] - inputs[:, 2] ** 2 / 3]) / 4
    return Examples(inputs, targets.astype(float), np.gradient(targets, axis=0))


@given(st.integers(1, 30))
def test_the_most_likely_path_equals_a_dense_solution(count):
    positions, slopes, certainty, steadiness = np.random.default_rng(count).random((4, count)) + 0.1
    steps = np.diff(np.eye(count), axis=0)
    roots = np.sqrt(np.append(certainty, abs(steps) @ steadiness / 2))
    system, wanted = (
        np.vstack([np.eye(count), steps]),
        np.append(positions, abs(steps) @ slopes / 2),
    )
    dense = np.linalg.lstsq(system * roots[:, None], wanted * roots)[0]
    np.testing.assert_allclose(most_likely_path(positions, slopes, certainty, steadiness), dense)


def test_the_mixture_density_gradient_equals_finite_differences():
    random = np.random.default_rng(0)
    outputs, targets = random.normal(size=(1, 12)), random.normal(size=(1, 2))

    def loss(point):
        log_weights, means, log_deviations = _mixture(point, 2)
        densities = norm.pdf(targets[:, None], means, np.exp(log_deviations))
        return -np.log((np.exp(log_weights) * densities).sum(axis=1)).sum()

    slopes = [(loss(outputs + step) - loss(outputs - step)) / 2e-6 for step in 1e-6 * np.eye(12)]
    np.testing.assert_allclose(Mdn()._gradient(outputs, targets)[0], slopes, atol=1e-5)


def test_kernel_ridge_equals_scikit_learns(workspace):
    inputs, targets, _ = data = examples(400)
    ours = registry.create("regressor", "ridge").fit(data, workspace).predict(inputs + 0.1).means
    theirs = KernelRidge(0.5, kernel="rbf", gamma=0.5 / 3).fit(inputs, targets - targets.mean(0))
    np.testing.assert_allclose(ours, theirs.predict(inputs + 0.1) + targets.mean(0), atol=1e-3)


@pytest.mark.parametrize("name", REGRESSORS)
def test_every_regressor_learns_across_gaps(name, workspace):
    whole, gapped = examples(), examples()
    gapped.targets[200:260, 1] = gapped.slopes[200:260, 1] = np.nan
    guess = registry.create("regressor", name).fit(gapped, workspace).predict(whole.inputs).means
    assert ((guess - whole.targets).std(axis=0) < 0.35 * whole.targets.std(axis=0)).all()


def test_blending_trusts_each_member_where_it_is_right():
    truth, noise = np.random.default_rng(0).normal(size=(2, 2000, 2))
    guesses = np.array(
        [np.where([True, False], truth, noise), np.where([False, True], truth, noise)]
    )
    np.testing.assert_allclose(member_weights(guesses, truth, 3000), np.eye(2), atol=0.03)


def test_errors_skip_gaps_and_silences():
    truth, guess = np.random.default_rng(0).normal(size=(2, 100, 1))
    truth[40:45] = np.nan
    recording = EmaRecording(
        "a", np.zeros(16_000), 16_000, Track(truth, ("x",), 100), speech=(0.195, 0.795)
    )
    errors, rows = TrackErrors.of([recording], [Track(guess, ("x",), 100)]), np.r_[20:40, 45:80]
    assert errors.rmse[0] == pytest.approx(np.sqrt(np.mean((truth - guess)[rows] ** 2)))
    assert errors.r[0] == pytest.approx(pearsonr(truth[rows, 0], guess[rows, 0])[0])


def test_the_papers_settings_are_the_defaults(finished):
    (mapping,) = sonorant.EmaModel.load(finished / "models/fsim0-paper").inverter.members
    machine, svr = mapping.regressor.machine, configured("inversion", "paper").regressor
    assert machine.vectors.shape[1] == 221 and machine.kernel.gamma == 1 / 221
    assert abs(machine.coefficients).max() == svr.C == 0.5 and svr.epsilon == 0.05
    assert mapping.view.features.extract(np.ones(1600, np.float32), 16_000).shift == 0.005


def test_the_recipe_has_the_papers_tables_and_says_synthetic(finished):
    results = json.loads((finished / "results.json").read_text())
    tables = [found[0]["rows"] for name, found in results["tables"].items() if "Table" in name]
    assert [[row[0] for row in rows] for rows in tables] == [[*MOCHA_CHANNELS, "average"]] * 3
    assert [rows[-1][6 if n == 2 else 3] for n, rows in enumerate(tables)] == [1.47, 1.47, 1.44]
    assert tables[2][-1][1] == results["systems"]["paper"]["fsim0"]["rmse_without_trend"] < 1.7
    assert "synthetic" in results["corpus"]
    pairs = zip(tables[0][:-1], tables[2][:-1], strict=True)
    gains = [100 * (before[1] - after[1]) / before[1] for before, after in pairs]
    assert [row[4] for row in tables[2]] == pytest.approx([*gains, np.mean(gains)])
    peers = results["tables"]["The paper's comparisons"][0]["rows"]
    assert peers[0][2:] == [1.62, 0.739, 1.57, 0.758]
    assert ["paper", "measured: fsim0", *tables[0][-1][1:3], *tables[2][-1][1:3]] in peers


def test_the_midsagittal_view_draws_in_chromium(chromium, finished, tmp_path):
    page = shown(chromium, finished / "report.html", tmp_path)
    assert 'data-frame="0"' in page and page.count("data:image/png") == 4


def test_test_sentences_do_not_change_the_model(simulated, finished, tmp_path):
    corpus = shutil.copytree(simulated / "fsim0", tmp_path / "corpus")
    for suffix in ("wav", "ema", "lab"):
        shutil.copy(simulated / f"msim0/msim0_001.{suffix}", corpus / f"fsim0_006.{suffix}")
    sonorant.run("mocha", tmp_path, corpus=corpus, settings={"systems": "paper"})
    name = "models/fsim0-paper/model.json"
    assert (tmp_path / name).read_text() == (finished / name).read_text()


def test_best_learns_from_csv_and_predicts_whole_recordings(simulated, tmp_path, capsys):
    *recordings, unseen = EmaReader(sensors=("tt", "ll")).read(simulated / "msim0", {})
    for recording in recordings:
        write_track_table(tmp_path / f"talker/s{recording.position}.csv", recording.track)
        soundfile.write(
            tmp_path / f"talker/s{recording.position}.wav",
            recording.samples / 2**15,
            recording.rate,
        )
    model, audio = str(tmp_path / "model"), str(simulated / f"msim0/{unseen.id}.wav")
    assert main(["ema", "train", str(tmp_path / "talker"), "--set", "folds=2", "--out", model]) == 0
    assert "RMSE of the mean" in capsys.readouterr().out
    assert main(["ema", "predict", model, audio, "--out", str(tmp_path / "out")]) == 0
    assert "vocal tract of talker" in capsys.readouterr().out
    track = read_track(tmp_path / f"out/{unseen.id}.csv")
    assert track.channels == ("tt_x", "tt_y", "ll_x", "ll_y") and track.start == 0
    assert track.times[-1] == pytest.approx(unseen.seconds, abs=0.003)
    errors = TrackErrors.of([unseen], [track]), TrackErrors.of_the_mean([unseen], recordings)
    assert errors[0].rmse.mean() < 0.75 * errors[1].rmse.mean()


def trained_on_one_real_utterance(shared, out, method):
    folder = shared / "corpora/mocha-sample"
    sonorant.ema_train(folder, out, method=method, settings={"smoother.count": 4})
    (recording,) = EmaReader().read(folder, {})
    return sonorant.EmaModel.load(out), recording


def follows(track, recording):
    errors = TrackErrors.of([recording], [track])
    baseline = TrackErrors.of_the_mean([recording], [recording])
    return errors.rmse.mean() < 0.8 * baseline.rmse.mean() and errors.r.mean() > 0.7


def test_the_papers_method_learns_one_real_utterance(shared, tmp_path):
    model, recording = trained_on_one_real_utterance(shared, tmp_path, "paper")
    track = model.predict(recording.samples / 2**15, recording.rate)
    assert model.speaker == "fsew0" and follows(track, recording)


def test_best_says_that_one_real_utterance_is_too_little(shared, tmp_path, caplog):
    """Its members learn the utterance, but held-out pieces give it little reason to trust them."""
    model, recording = trained_on_one_real_utterance(shared, tmp_path, "best")
    members = model.inverter.members
    assert any(follows(member.predict(recording.samples), recording) for member in members)
    assert "no better than guessing the mean" in caplog.text
    track = model.predict(recording.samples / 2**15, recording.rate)
    np.testing.assert_allclose(track.values.mean(0), recording.track.values.mean(0), atol=3)


def test_mistakes_get_one_message(simulated, finished, tmp_path, capsys):
    train, out = ("ema", "train"), ("--out", tmp_path)
    assert "speaker=fsim0" in refusal(capsys, *train, simulated, *out)
    assert "no coil 'nose'" in refusal(
        capsys, *train, simulated / "fsim0", "--set=sensors=nose", *out
    )
    model = finished / "models/fsim0-paper"
    assert "another kind" in refusal(capsys, "decode", model, simulated / "fsim0", *out)
