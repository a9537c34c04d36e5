"""Tracks with dropout codes, other units, or no right to their audio. The speech is synthetic."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import SonorantError
from sonorant.data.track import EmaRecording, Track
from sonorant_corpora.simulation import write_corpus
from sonorant_ema.best import Best
from sonorant_ema.dropouts import without_dropouts
from sonorant_ema.formats.track_table import write_track_table
from sonorant_ema.formats.tracks import read_track
from sonorant_ema.members import all_learners
from sonorant_ema.reading import EmaReader
from sonorant_ema.training import checked
from support import refusal, write

QUICK = {"regressor": "ridge", "context": 2, "smoother.count": 2, "smoother.step_hz": None}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_corpus(folder := tmp_path_factory.mktemp("simulated"), 12)
    return folder / "fsim0"


@pytest.fixture(scope="module")
def session(folder):
    return EmaReader().read(folder, {})


def changed(recording, **changes):
    return replace(recording, track=replace(recording.track, **changes))


def saved(recordings, folder):
    for recording in recordings:
        write_track_table(folder / f"{recording.id}.csv", recording.track)
        soundfile.write(folder / f"{recording.id}.wav", recording.samples / 2**15, recording.rate)
    return folder


def gaps_in(values):
    track = Track(values, tuple(map(str, range(values.shape[1]))), 100)
    (mended,) = without_dropouts([EmaRecording("a", np.zeros(1), 16_000, track)])
    return np.isnan(mended.track.values)


def waves():
    return 5 * np.sin(np.arange(2000)[:, None] / [7.3, 11.1, 13.7] + 1)


FAULTS = {
    "twice as long": (lambda r: changed(r, rate=250), "rate"),
    "half as long": (lambda r: changed(r, rate=1000), "rate"),
    "a near rate": (lambda r: changed(r, rate=400), "rate"),
    "times in minutes": (lambda r: changed(r, rate=30_000), "unit"),
    "times that start late": (lambda r: changed(r, start=1.0), "1.00 s late|Remove the offset"),
    "a lost start": (lambda r: changed(r, values=r.track.values[200:]), "0.40 s early"),
    "values that come late": (
        lambda r: changed(r, values=np.roll(r.track.values, 300, axis=0)),
        "0.60 s late",
    ),
    "another movement": (lambda r: changed(r, values=r.track.values[::-1]), "not move with"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_session_stops_training(fault, session, workspace):
    spoil, cause = FAULTS[fault]
    with pytest.raises(SonorantError, match=cause):
        checked(list(map(spoil, session)), {}, workspace)


@pytest.mark.parametrize("fault", FAULTS)
def test_one_bad_recording_is_named_and_skipped(fault, session, workspace):
    spoil, cause = FAULTS[fault]
    kept, _ = checked([spoil(session[0]), *session[1:]], faults := {}, workspace)
    assert list(faults) == [session[0].id] and len(kept) == len(session) - 1
    assert any(words in faults[session[0].id] for words in cause.split("|"))


@pytest.mark.parametrize("shift", [1, 5])
def test_tracks_paired_with_the_wrong_audio_are_refused(shift, session, workspace):
    swapped = [replace(r, track=session[n - shift].track) for n, r in enumerate(session)]
    with pytest.raises(SonorantError, match="paired with its own"):
        checked(swapped, {}, workspace)


def test_the_command_names_the_offset_before_it_trains(session, tmp_path, capsys):
    data = saved([changed(r, start=1.0) for r in session[:5]], tmp_path / "data")
    assert "1.00 s late" in refusal(capsys, "ema", "train", data, "--out", tmp_path / "model")


def test_one_short_recording_is_judged_by_its_times(session, workspace):
    with pytest.raises(SonorantError, match="rate"):
        checked([changed(session[1], rate=250)], {}, workspace)


@pytest.mark.parametrize(
    "harmless",
    [
        lambda r: r,
        lambda r: changed(r, start=-0.04),
        lambda r: changed(r, values=r.track.values[250:], start=0.5),
        lambda r: changed(r, values=r.track.values[::5].round(1), rate=100),
        lambda r: replace(r, samples=np.tile(r.samples, 2), phones=()),
        lambda r: replace(r, track=r.track.with_channels(["ul_x"])),
    ],
)
def test_good_sessions_lose_no_recording(harmless, session, workspace):
    checked(list(map(harmless, session)), faults := {}, workspace)
    assert not faults


def test_one_long_recording_may_outlast_its_track(session, workspace):
    samples = np.concatenate([r.samples[: 32 * len(r.track.values)] for r in session])
    values = np.vstack([r.track.values for r in session[:6]])
    long = changed(replace(session[0], samples=samples, phones=()), values=values)
    assert len(checked([long], {}, workspace)[0]) == 1


@pytest.mark.parametrize("pattern", ["corpora/mocha-sample/fsew0*", "formats/ema/mview.mat"])
def test_real_recordings_pass_whole(pattern, shared, tmp_path, workspace):
    for path in shared.glob(pattern):
        shutil.copy(path, tmp_path)
    _, report = checked(EmaReader().read(tmp_path, {}), faults := {}, workspace)
    assert not faults and all(row[1] == 0 for row in report.rows)


@pytest.mark.parametrize("name", ["ag501-v003.pos", "ndi-wave.tsv"])
def test_real_tracks_gain_no_gaps(name, shared):
    values = read_track(shared / "formats/ema" / name).values
    np.testing.assert_array_equal(gaps_in(values), np.isnan(values))


@pytest.mark.parametrize("code", [0, -1, -999, 9999, 1e6])
@pytest.mark.parametrize("channels", [[1], [0, 1, 2]])
@pytest.mark.parametrize(("length", "period"), [(1, 7), (20, 170), (130, 200)])
def test_dropout_codes_are_gaps(code, channels, length, period):
    lost = np.zeros((2000, 3), bool)
    lost[np.ix_(np.arange(2000) % period < length, channels)] = True
    np.testing.assert_array_equal(gaps_in(np.where(lost, code, 20 + waves())), lost)


def test_zeros_are_gaps_even_in_a_centred_channel():
    lost = np.zeros((2000, 3), bool)
    lost[np.arange(2000) % 170 > 150, 1] = True
    np.testing.assert_array_equal(gaps_in(np.where(lost, 0, waves())), lost)


@pytest.mark.parametrize(
    "values",
    [waves().round(), waves().round(1), waves().clip(0), waves() - waves()[0], waves() * [1, 0, 1]],
)
def test_true_zeros_stay(values):
    assert (values == 0).any() and not gaps_in(values).any()


def test_a_recording_that_is_all_code_is_named(session, workspace):
    dead = changed(session[0], values=0 * session[0].track.values)
    checked([dead, *session[1:]], faults := {}, workspace)
    assert list(faults) == [dead.id] and "no usable value" in faults[dead.id]


def test_codes_train_the_same_model_as_empty_cells(session, tmp_path):
    def trained(code):
        recordings = []
        for recording in session[:4]:
            values = recording.track.values[:, 6:8].copy()
            values[300:500] = code
            recordings.append(changed(recording, values=values, channels=("tt_x", "tt_y")))
        data = saved(recordings, tmp_path / str(code))
        result = sonorant.ema_train(data, data / "model", method="paper", settings=QUICK)
        return result.quality.rows, result.errors.rows

    quality, errors = trained(np.nan)
    assert quality[0][1] > 10 and trained(0) == trained(-999) == (quality, errors)


@pytest.mark.parametrize(
    ("header", "millimetres"),
    [
        ("time,tt_x (cm)", 10),
        ("Time in s,tt_x [m]", 1000),
        ("time_s,tt_x_µm", 0.001),
        ("time,tt_x/μm", 0.001),
        ("time,tt_x (inches)", 25.4),
        ("time,tt_x in in", 25.4),
        ("time,tt_x(MM)", 1),
        ("time（s）,tt_x （cm）", 10),
        ("time,tt_x\n(s),(cm)", 10),
        ("time,tt_x", 7),
    ],
)
def test_stated_units_are_converted_and_others_scaled(header, millimetres, tmp_path):
    track = sonorant.read_track(write(tmp_path / "a.csv", f"{header}\n0,1\n0.01,2\n"), scale=7)
    np.testing.assert_allclose(track.values[:, 0], [millimetres, 2 * millimetres])
    assert track.channels == ("tt_x",) and track.rate == pytest.approx(100)


def test_the_end_of_a_name_is_not_taken_for_a_unit(tmp_path):
    track = read_track(write(tmp_path / "a.csv", "time,tongue_m,lip_in\n0,1,1\n1,1,1\n"))
    assert track.channels == ("tongue_m", "lip_in") and (track.values == 1).all()


def test_one_recording_in_another_unit_is_named(session, workspace):
    odd = changed(session[3], values=session[3].track.values / 10)
    checked([*session[:3], odd, *session[4:]], faults := {}, workspace)
    assert list(faults) == [odd.id] and "same unit" in faults[odd.id]


def test_best_refits_when_a_recording_lacks_labels(session, workspace, monkeypatch):
    best = Best(examples=200, folds=2)
    learners = {"phones": all_learners(200)["phones"]}
    monkeypatch.setattr(Best, "_learners", lambda *_: dict(learners))
    unlabelled = replace(session[4], phones=())
    inverter = best.train(session[:4], [unlabelled], workspace)
    refitted = best.refit(inverter, [*session[:4], unlabelled], workspace)
    track = refitted.invert(session[5].samples)
    assert refitted.names == ("phones",) and np.isfinite(track.values).all()


@pytest.mark.parametrize("length", [6, 120, 400])
def test_a_frozen_coil_is_a_gap(length):
    values, lost = 20 + waves(), np.zeros((2000, 3), bool)
    for start in (128, 686, 1244):  # The coil is at full speed here.
        values[start : start + length, 1] = values[start, 1]
        lost[start : start + length, 1] = True
    values[1900:, 2], lost[1900:, 2] = values[1900, 2], True
    np.testing.assert_array_equal(gaps_in(values), lost)


@pytest.mark.parametrize("values", [np.repeat(waves(), 4, axis=0), (20 + waves() / 3).round()])
def test_coarse_tracks_are_not_frozen(values):
    assert not gaps_in(values).any()


@pytest.mark.parametrize("pair", [(3, 4), (0, 9), (4, 6)])
def test_both_of_two_swapped_tracks_are_named(pair, session, workspace):
    channels = ["tt_x", "tt_y", "ll_x", "ll_y"]  # With so few, a wrong track may fit by chance.
    session = [replace(r, track=r.track.with_channels(channels)) for r in session]
    swapped = list(session)
    for one, other in (pair, pair[::-1]):
        swapped[one] = replace(session[one], track=session[other].track)
    checked(swapped, faults := {}, workspace)
    assert list(faults) == [session[n].id for n in pair]
