"""Training and scoring from arrays, `ema score`, what chance gives, and the report."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from scipy.ndimage import gaussian_filter1d
from scipy.stats import pearsonr

import sonorant
from sonorant import SonorantError, Track
from sonorant.cli import main
from sonorant.data.track import EmaRecording
from sonorant.evaluation.report import write_page
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.chance import chance_correlation
from sonorant_ema.formats.track_table import write_track_table
from sonorant_ema.illustrations import _midsagittal_plane, illustrations
from support import refusal, shown

QUICK = {"regressor": "ridge", "context": 3, "smoother.count": 4}
SENSORS = {"sensors": "tip:tt,ll"}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    write_corpus(folder := tmp_path_factory.mktemp("corpus"), 17)
    return list(sonorant.ema_read(folder / "fsim0").items())


@pytest.fixture(scope="module")
def trained(session, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    settings = QUICK | SENSORS
    return sonorant.ema_train(
        dict(session[:8]), out, method="paper", settings=settings, jobs=1
    ), out


def saved(recordings, folder):
    for key, (samples, rate, track, _) in recordings:
        write_track_table(folder / f"{key}.csv", track.with_channels(track.channels[4:8]))
        soundfile.write(folder / f"{key}.wav", samples, rate)
    return folder


def test_arrays_train_the_model_that_their_files_do(session, tmp_path):
    arrays = {key: (r.samples, r.rate, r.track) for key, r in session[:3]}
    first, second = (
        sonorant.ema_train(data, method="paper", settings=QUICK | SENSORS, jobs=1).model
        for data in (arrays, saved(session[:3], tmp_path))
    )
    speech = session[9][1][:2]
    np.testing.assert_allclose(
        first.predict(*speech).values, second.predict(*speech).values, 0, 0.01
    )


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: r[:2], "not a recording with its track"),
        (lambda r: r._replace(track=r.track.values), "not a recording with its track"),
        (lambda r: r._replace(rate=16), "rate of 16"),
        (lambda r: r._replace(track=replace(r.track, values=r.track.values.T)), "a row for each"),
        (lambda r: r._replace(track=replace(r.track, rate=0.002)), "runs from 0 to"),
        (lambda r: r._replace(track=replace(r.track, rate=0)), "in Hz"),
    ],
)
def test_wrong_arrays_name_their_recording_and_cause(session, spoil, cause):
    with pytest.raises(SonorantError, match=rf"data\['odd'\].*{cause}"):
        sonorant.ema_train({"odd": spoil(session[0][1])})


def test_training_reports_and_says_that_it_held_out_too_little(trained):
    result, out = trained
    page = (out / "report.html").read_text()
    assert not result.score.enough_speech and result.score.chance_r > 0.24
    assert "too little held-out speech" in page and "<canvas" in page and "image/png" in page


def test_the_figures_equal_a_direct_calculation(session, trained):
    pairs = []
    new = [(key, r) for key, r in session[8:] if np.isfinite(r.track.values).all()]
    for _, (samples, rate, track, phones) in new:
        times = track.times[(track.times >= phones[1].start) & (track.times <= phones[-2].end)]
        guess = trained[0].model.predict(samples, rate).with_channels(["tip_y"]).at(times)
        pairs.append(np.hstack([guess, track.with_channels(["tt_y"]).at(times)]))
    guess, truth = np.vstack(pairs).T
    score = sonorant.ema_score(trained[1], dict(new))
    assert score.channels["tip_y"]["rmse"] == pytest.approx(
        np.mean((guess - truth) ** 2) ** 0.5, 0.01
    )
    assert score.channels["tip_y"]["r"] == pytest.approx(pearsonr(guess, truth)[0], abs=0.005)
    assert score.r == pytest.approx(np.mean([c["r"] for c in score.channels.values()]))


def test_the_command_reads_files_as_training_did(session, trained, tmp_path, capsys):
    data, out = saved(session[8:], tmp_path / "new"), tmp_path / "out"
    assert main(["ema", "score", str(trained[1]), str(data), "--json", "--out", str(out)]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert list(figures["channels"]) == ["tip_x", "tip_y", "ll_x", "ll_y"]
    assert figures["r"] > 0.6 > 0.3 > figures["chance_r"] and 0.5 < figures["rmse"] < 3
    assert figures["enough_speech"] and not figures["warnings"]
    assert session[8][0] in (out / "report.html").read_text()
    assert "The model predicts tip_x" in refusal(
        capsys, "ema", "score", trained[1], data, "--set", "sensors=jaw:ll"
    )


def test_coils_may_have_the_models_names_or_be_renamed_as_in_training(session, trained):
    model, data = trained[0].model, dict(session[8:10])

    def renamed(old, new):
        tracks = {key: replace(r.track.with_channels(old), channels=new) for key, r in data.items()}
        return {key: r._replace(track=tracks[key]) for key, r in data.items()}

    expected = sonorant.ema_score(model, data).rmse
    coils = ("tt_x", "tt_y", "ll_x", "ll_y")
    assert sonorant.ema_score(model, renamed(coils, model.channels)).rmse == expected
    with_another_tip = renamed((*coils, "v_x", "v_y"), (*coils, "tip_x", "tip_y"))
    assert sonorant.ema_score(model, with_another_tip).rmse == expected


def test_misleading_tests_are_named(session, trained):
    def warnings(recordings):
        return " ".join(sonorant.ema_score(trained[0].model, dict(recordings)).warnings)

    new = session[8:]
    swapped = [(key, r._replace(track=new[n - 1][1].track)) for n, (key, r) in enumerate(new)]
    moved = [(k, r._replace(track=replace(r.track, values=r.track.values + 9))) for k, r in new]
    assert "belongs to its audio" in warnings(swapped)
    assert "coils' places" in warnings(moved)
    assert "has learnt 2 of these 3" in warnings(session[6:9])


@pytest.mark.parametrize(("seconds", "gap"), [(2, 0), (10, 0), (10, 6)])
def test_chance_equals_that_of_many_unrelated_tracks(seconds, gap):
    noise = np.random.default_rng(0).normal(size=(2, 600, 100 * seconds, 2)) @ [[1, 1], [0, 1]]
    truths, guesses = gaussian_filter1d(noise, 5, axis=2)
    measured = slice(100 * gap, None)
    unrelated = pearsonr(truths[:, measured], guesses[:, measured], axis=1)[0].mean(axis=1)
    truths[:, : 100 * gap] = np.nan
    estimates = [
        chance_correlation(
            [EmaRecording("a", np.zeros(100 * seconds), 100, Track(truth, ("x", "y"), 100))],
            [Track(guess, ("x", "y"), 100)],
        )
        for truth, guess in zip(truths[:30], guesses, strict=False)
    ]
    assert np.mean(estimates) == pytest.approx(np.percentile(unrelated, 99), rel=0.15)


def test_a_real_speaker_faces_left_whatever_the_axes(shared):
    track = sonorant.read_track(shared / "formats/ema/mview.mat")
    assert list(_midsagittal_plane(track).items()) == [("x", -1), ("z", 1)]
    turned = tuple(c.translate(str.maketrans("xyz", "yzx")) for c in track.channels)
    plane = _midsagittal_plane(Track(-track.values, turned, track.rate))
    assert list(plane.items()) == [("y", 1), ("x", -1)]


def test_users_names_stay_text_in_the_player(chromium, session, tmp_path):
    samples, rate, track, _ = session[0][1]
    name = "</script><b>$\\x$"
    track = Track(track.values[:, :2], (f"{name}_x", f"{name}_z"), track.rate)
    sections = illustrations([EmaRecording(name, samples, rate, track)], [track], name)
    write_page(tmp_path / "report.html", name, sections)
    page = shown(chromium, tmp_path / "report.html", tmp_path)
    assert 'data-frame="0"' in page and "</script><b>$\\x$:" not in page and "</b>" not in page
