"""Articulograph files, against their text twins and as people save them."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from sonorant import SonorantError
from sonorant.data.mocha_layout import MOCHA_CHANNELS
from sonorant.data.track import EmaRecording, Track
from sonorant_ema.formats.track_table import write_track_table
from sonorant_ema.formats.tracks import read_track
from sonorant_ema.preparation import Preparation, trend
from sonorant_ema.reading import EmaReader
from support import write

CLEAN = "time,tt_x,tt_y\n0,1.5,-2\n0.01,2.5,-3\n0.02,3.5,-4\n"


def recording_of(values, position=0):
    samples = np.random.default_rng(0).normal(0, 1000, 160 * len(values)).astype(np.float32)
    names = tuple(f"c{n}" for n in range(values.shape[1]))
    return EmaRecording("recording", samples, 16_000, Track(values, names, 100), position=position)


@pytest.mark.parametrize(
    ("name", "twin", "header", "rate"),
    [
        ("ag500.pos", "ag500.txt", 1, 200),
        ("ag501.pos", "ag501.txt", 1, 250),
        ("ag501-v003.pos", "ag501-v003-first-rows.txt", 0, 250),
    ],
)
def test_carstens_files_equal_their_text(shared, name, twin, header, rate):
    track = read_track(shared / "formats/ema" / name)
    rows = np.loadtxt(shared / "formats/ema" / twin, skiprows=header)
    places = rows.reshape(len(rows), -1, 7)[:, :, :3].reshape(len(rows), -1)
    np.testing.assert_allclose(np.nan_to_num(track.values[: len(rows)]), places, atol=0.006)
    assert track.rate == pytest.approx(rate) and track.channels[:2] == ("ch1_x", "ch1_y")


def test_binary_and_ascii_est_tracks_agree(shared, tmp_path):
    for kind in ("bin", "txt"):
        (tmp_path / f"{kind}.ema").symlink_to(shared / f"formats/ema/esttrack.{kind}")
    binary, text = (read_track(tmp_path / f"{kind}.ema") for kind in ("bin", "txt"))
    np.testing.assert_allclose(binary.values, text.values)
    np.testing.assert_allclose(text.values, np.arange(1, 841).reshape(10, 84))
    assert binary.channels == text.channels


def test_ndi_wave_names_its_sensors_and_keeps_gaps(shared):
    track = read_track(shared / "formats/ema/ndi-wave.tsv")
    first = track.with_channels(["ch1_x", "ch1_z", "ch3_x"]).values[0]
    np.testing.assert_allclose(first, [45.170494, -169.45357, np.nan])
    assert (round(track.rate), track.start) == (100, 0.0193)


def test_mview_brings_its_audio_and_phones(shared, tmp_path):
    (tmp_path / "recording.mat").symlink_to(shared / "formats/ema/mview.mat")
    (recording,) = EmaReader(sensors=("tip:TT",), axes=("x", "z")).read(tmp_path, {})
    *_, signals = loadmat(tmp_path / "recording.mat", simplify_cells=True).values()
    tip = next(signal["SIGNAL"] for signal in signals if signal["NAME"] == "TT")
    np.testing.assert_allclose(recording.track.values, tip[:, [0, 2]])
    assert recording.track.channels == ("tip_x", "tip_z") and len(recording.phones) > 10
    assert recording.seconds == pytest.approx(recording.track.times[-1], abs=0.05)


def test_a_real_mocha_recording_is_in_millimetres_and_not_stretched(shared):
    (recording,) = EmaReader().read(shared / "corpora/mocha-sample", {})
    assert recording.track.channels == MOCHA_CHANNELS and round(recording.track.rate) == 500
    assert (recording.seconds, recording.track.times[-1]) == pytest.approx(
        (2.218, 1.932), abs=0.003
    )
    tip, body, dorsum = recording.track.with_channels(["tt_x", "tb_x", "td_x"]).values.mean(axis=0)
    assert 5 < tip < body < dorsum < 70


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        f"```csv\n{CLEAN}```\n",
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "time,tt_x,tt_y,phone\nms,mm,mm,\n0,1.5,-2,\n10,2.5,-3,aa\n20,3.5,-4,b\n",
        "Session 1,,\n\n" + CLEAN.replace("\n0.01", "\n,,\n0.01"),
        'tt_x,"Time (ms)",tt_y,\n"1,5",0,−2,\n2.5,10,-3,\n3.5,20,-4,\n',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    track = read_track(write(tmp_path / "a.csv", text))
    np.testing.assert_allclose(track.values, [[1.5, -2], [2.5, -3], [3.5, -4]])
    assert track.channels == ("tt_x", "tt_y") and track.rate == pytest.approx(100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("2.5", "2.5 or so"), "line 3"),
        (CLEAN.replace("2.5", "2,5"), "4 cells"),
        (CLEAN.replace("0.02", "0.01"), "does not rise"),
        (CLEAN.replace("0.02", "#REF!"), "line 4: '#REF!' is not a time"),
        ("time,x,y\n0,1,(2)\n1,2,(3)\n", "line 2: .* is not a number"),
        (CLEAN.replace("time", "t0"), "no header"),
        (CLEAN.replace("tt_y", "TT_x"), "two channels"),
    ],
)
def test_an_ambiguous_table_names_its_cause(tmp_path, text, cause):
    with pytest.raises(SonorantError, match=cause):
        read_track(write(tmp_path / "a.csv", text))


@given(st.integers(2, 50), st.sampled_from([60.0, 100.0, 250.0, 1250.0]))
def test_a_written_table_reads_back(tmp_path_factory, rows, rate):
    path = tmp_path_factory.mktemp("table") / "a.csv"
    track = Track(np.random.default_rng(rows).normal(0, 20, (rows, 2)), ("=A1", "a,b"), rate)
    write_track_table(path, track)
    found = read_track(path)
    np.testing.assert_allclose(found.values, track.values, atol=1e-4)
    assert found.channels == track.channels and found.rate == pytest.approx(rate, rel=1e-3)
    assert path.read_text().startswith("time,'=A1,")


def test_short_gaps_are_bridged_and_a_loose_coil_is_reported():
    line = np.linspace(0, 10, 400)
    values = np.column_stack([line, line, np.ones(400)])
    values[50:55, 0], values[100:140, 0], values[200:204, 1] = np.nan, np.nan, 900
    preparation = Preparation.of([raw := recording_of(values)])
    recording = preparation.apply(raw)
    report = preparation.report([raw], [recording])
    expected = np.column_stack([line, line])
    expected[100:140, 0] = np.nan
    np.testing.assert_allclose(recording.track.values, expected)
    assert [list(row[1:3]) for row in report.rows] == [[11.25, 0], [0, 1], [0, 0]]
    assert report.rows[2][3] == "left out"


def test_a_channel_that_one_file_lacks_is_a_gap_and_an_odd_file_is_listed(tmp_path):
    for name in ("a", "b", "c"):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(800), 16_000)
    write(tmp_path / "a.csv", CLEAN)
    write(tmp_path / "b.csv", "time,TT Y\n0,7\n0.01,8\n")
    recordings = EmaReader().read(tmp_path, faults := {})
    np.testing.assert_array_equal(recordings[1].track.values, [[np.nan, 7], [np.nan, 8]])
    assert list(faults) == ["c"] and "no track" in faults["c"]


def test_the_trend_follows_drift_and_not_the_sentence():
    drift, own = np.arange(100) / 10, np.random.default_rng(0).normal(0, 1, 100)
    recordings = [recording_of(np.full((5, 1), x), n) for n, x in enumerate(drift + own)]
    assert abs(trend(recordings, recordings)[:, 0] - (drift - drift.mean()))[15:85].max() < 0.6
