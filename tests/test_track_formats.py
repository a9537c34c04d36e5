"""Carstens' text, X-ray microbeam and MATLAB 7.3 files, and the files that `ema predict` writes."""

import shutil

import h5py
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

import sonorant
from sonorant import SonorantError, Track, registry
from sonorant.cli import main
from sonorant.data.mocha_layout import MOCHA_COLUMNS
from sonorant.data.track import EmaRecording
from sonorant.testing import ConformanceError, check
from sonorant_authoring.templates.track_format import Example
from sonorant_ema.kinematics import with_lip_aperture, with_velocities
from support import ROOT, refusal, write
from test_plugins import broken

MODEL = ROOT / "tests/format-1/ema-paper"
NOISE = np.random.default_rng(0).normal(0, 0.1, 16_000)


def export(coils, rows, separator="\t"):
    table = np.random.default_rng(0).uniform(1, 50, (rows, 7 * coils)).round(2)
    text = "".join(separator.join(map(str, row)) + "\n" for row in table.tolist())
    return text, table.reshape(rows, coils, 7)[:, :, :3].reshape(rows, -1)


@pytest.mark.parametrize(
    ("text", "binary"),
    [
        ("ag500.txt", "ag500.pos"),
        ("ag501.txt", "ag501.pos"),
        ("ag501-v003-first-rows.txt", "ag501-v003.pos"),
    ],
)
def test_carstens_text_equals_its_binary(shared, text, binary):
    found, original = (sonorant.read_track(shared / "formats/ema" / n) for n in (text, binary))
    np.testing.assert_allclose(found.values, original.values[: len(found.values)], atol=0.006)
    assert (found.channels, found.rate) == (original.channels, original.rate)


@pytest.mark.parametrize(
    ("coils", "rows", "rate"), [(12, 200, 200), (12, 250, 250), (16, 210, 250), (8, 1100, 1250)]
)
def test_the_audio_gives_an_exports_rate(tmp_path, coils, rows, rate):
    soundfile.write(tmp_path / "0001.wav", NOISE, 16_000)
    write(tmp_path / "pos/0001.txt", export(coils, rows)[0])
    write(tmp_path / "prompts/0001.txt", "1 2 buckle my shoe\n")
    assert sonorant.ema_read(tmp_path)["0001"].track.rate == rate
    assert sonorant.ema_read(tmp_path, settings={"rate": 400})["0001"].track.rate == 400


def test_an_export_gives_way_to_its_original_and_a_guessed_rate_is_told(shared, tmp_path, caplog):
    soundfile.write(tmp_path / "a.wav", NOISE, 16_000)
    assert sonorant.read_track(write(tmp_path / "a.txt", export(16, 9)[0])).rate == 250
    assert "250 Hz is assumed" in caplog.text
    shutil.copy(shared / "formats/ema/ag500.pos", tmp_path / "a.pos")
    assert sonorant.ema_read(tmp_path)["a"].track.values.shape == (10, 36)


@pytest.mark.parametrize(
    ("name", "separator", "point"),
    [("a.txt", " ", "."), ("a.txt", "   ", ","), ("a.csv", ",", "."), ("a.csv", ";", ",")],
)
def test_exports_as_people_save_them(tmp_path, name, separator, point):
    text, positions = export(8, 5, separator)
    text = "Sweep 1\n\n" + text.replace(".", point).replace("\n", f"{separator}\r\n")
    track = sonorant.read_track(write(tmp_path / name, text), rate=250)
    np.testing.assert_array_equal(track.values, positions)


def test_an_export_keeps_its_first_row_and_may_have_notes(tmp_path):
    text = "note\tCh1_X\tCh1_phi\tCh1_Z\na\t1\t2\t3\n\t4\t5\t6\n"
    track = sonorant.read_track(write(tmp_path / "a.txt", text), rate=250)
    assert (track.channels, track.values.tolist()) == (("ch1_x", "ch1_z"), [[1, 3], [4, 6]])
    with pytest.raises(SonorantError, match=r"line 1: 'about .* is not a number"):
        sonorant.read_track(write(tmp_path / "a.txt", "about " + export(8, 5)[0]), rate=250)


def test_a_table_with_times_is_not_taken_for_an_export(tmp_path):
    rows = "".join(f"{n / 100},1,2,3,4,5,{n}\n" for n in range(5))
    assert sonorant.read_track(write(tmp_path / "a.csv", "time,a,b,c,d,e,f\n" + rows)).rate == 100
    with pytest.raises(SonorantError, match="no header"):
        sonorant.read_track(write(tmp_path / "a.csv", rows))


def test_microbeam_files_are_in_microns_and_mark_lost_pellets(tmp_path):
    rows = [[6866 * n, *range(-8000 + n, 8000, 1000)] for n in range(1, 5)]
    rows[2][5:7] = 1_000_000, 1_000_000
    text = "".join("\t".join(map(str, row)) + "\r\n" for row in rows)
    track = sonorant.read_track(write(tmp_path / "tp001.txy", text))
    assert track.channels[:6] == ("ul_x", "ul_y", "ll_x", "ll_y", "t1_x", "t1_y")
    assert (track.rate, track.start) == pytest.approx((145.645, 0.006866), rel=1e-5)
    np.testing.assert_allclose(track.values[:, 4], [-3.999, -3.998, np.nan, -3.996])
    with pytest.raises(SonorantError, match="line 5 has 2 cells"):
        sonorant.read_track(write(tmp_path / "cut.txy", text + "34330\t1"))


def saved_as_7_3(path, name, structures):
    """Write what MATLAB does: transposed arrays, UTF-16 text, and references for each element."""

    def put(group, key, value):
        if value.dtype.names:
            node, kind = group.create_group(key), "struct"
            for field in value.dtype.names:
                parts = [put(references, f"r{next(count)}", v).ref for v in value[field].ravel()]
                node[field] = np.array(parts, h5py.ref_dtype)[:, None]
        elif not value.size:
            node, kind = group.create_dataset(key, data=np.uint64([0, 0])), "double"
            node.attrs["MATLAB_empty"] = np.uint8(1)
        elif value.dtype.kind == "U":
            codes = np.frombuffer(str(value[0]).encode("utf-16-le"), "<u2")[:, None]
            node, kind = group.create_dataset(key, data=codes), "char"
        else:
            node, kind = group.create_dataset(key, data=value.T.astype(float)), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    count = iter(range(10**6))
    with h5py.File(path, "w", userblock_size=512) as file:
        references = file.create_group("#refs#")
        put(file, name, structures)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def test_mview_saved_as_7_3_equals_the_original(shared, tmp_path):
    original = shutil.copy(shared / "formats/ema/mview.mat", tmp_path / "old.mat")
    *_, (name, structures) = loadmat(original).items()
    saved_as_7_3(tmp_path / "new.mat", name, structures[["NAME", "SRATE", "SIGNAL", "PHONES"]])
    new, old = sonorant.ema_read(tmp_path).values()
    np.testing.assert_array_equal(new.samples, old.samples)
    np.testing.assert_array_equal(new.track.values, old.track.values)
    assert (new.rate, new.phones, new.track.channels) == (44_100, old.phones, old.track.channels)
    (tmp_path / "new.mat").write_bytes((tmp_path / "new.mat").read_bytes()[:5000])
    with pytest.raises(SonorantError, match="cannot be read"):
        sonorant.read_track(tmp_path / "new.mat")


@given(
    st.integers(2, 40), st.sampled_from([100.0, 145.6, 1250.0]), st.sampled_from(["est", "mview"])
)
def test_written_files_read_back(tmp_path_factory, rows, rate, name):
    coils = dict.fromkeys(column[:-2] for column in MOCHA_COLUMNS if "_" in column)
    channels = tuple(f"{coil}_{axis}" for coil in coils for axis in "xy")
    track = Track(np.random.default_rng(rows).normal(0, 20, (rows, 18)), channels, rate)
    writer = registry.create("track-format", name)
    path = tmp_path_factory.mktemp("written") / f"a{writer.suffixes[0]}"
    writer.write(path, EmaRecording("a", NOISE, 16_000, track))
    found = sonorant.read_track(path)
    np.testing.assert_allclose(found.values, track.values, atol=1e-4)
    assert tuple(map(str.lower, found.channels)) == channels
    assert found.rate == pytest.approx(rate, rel=1e-5)


def test_mview_keeps_z_in_its_third_column(tmp_path):
    track = Track(np.array([[1.0, 2, 7], [3, 4, 8]]), ("tt_x", "tt_z", "velum"), 100)
    recording = EmaRecording("0001", 2**15 * NOISE, 16_000, track)
    registry.create("track-format", "mview").write(tmp_path / "0001.mat", recording)
    sound, tip, velum = loadmat(tmp_path / "0001.mat")["x0001"][0]
    assert [signal["NAME"][0] for signal in (sound, tip, velum)] == ["AUDIO", "TT", "VELUM"]
    np.testing.assert_allclose(sound["SIGNAL"][:, 0], NOISE, atol=1e-6)
    assert tip["SIGNAL"].tolist() == [[1, 0, 2], [3, 0, 4]] and velum["SIGNAL"].shape == (2, 1)


@pytest.mark.parametrize("names", ["ul_x ul_z ll_x ll_z", "ULx ULy LLx LLy"])
def test_derived_measures_equal_those_of_calculus(names):
    t = np.arange(500) / 500
    lower = 3 * np.cos(9 * t), 3 * np.sin(9 * t) - 10
    track = Track(np.column_stack([0 * t, 0 * t, *lower]), tuple(names.split()), 500)
    derived = with_velocities(with_lip_aperture(track))
    columns = dict(zip(map(str.lower, derived.channels), derived.values[1:-1].T, strict=True))
    aperture = np.sqrt(109 - 60 * np.sin(9 * t))[1:-1]
    np.testing.assert_allclose(columns["lip_aperture"], aperture)
    opening = -270 * np.cos(9 * t[1:-1]) / aperture
    np.testing.assert_allclose(columns["lip_aperture_vel"], opening, atol=0.01)
    np.testing.assert_allclose(columns["ll_speed"], 27, atol=0.01)


def test_lip_aperture_needs_both_lips():
    named = Track(np.array([[5.0, 1]]), ("UpperLip_z", "lower lip z"), 100)
    assert with_lip_aperture(named).values.tolist() == [[5, 1, 4]]
    with pytest.raises(SonorantError, match="sensors=ul:"):
        with_lip_aperture(Track(np.zeros((2, 2)), ("ul_z", "ch7_z"), 100))


def test_every_format_and_the_arrays_hold_the_same_prediction(tmp_path, capsys):
    soundfile.write(audio := tmp_path / "a.wav", NOISE, 16_000, "FLOAT")
    command = ["ema", "predict", str(MODEL), str(audio), "--out", str(tmp_path / "out")]
    assert main([*command, "--format", "csv,est,mview", "--velocities", "--jobs", "1"]) == 0
    arrays = {"a": sonorant.Recording(NOISE, 16_000)}
    track = sonorant.ema_predict(MODEL, arrays, velocities=True).tracks["a"]
    for suffix in ("csv", "ema", "mat"):
        found = sonorant.read_track(tmp_path / f"out/a.{suffix}")
        expected = track.with_channels([channel.lower() for channel in found.channels])
        np.testing.assert_allclose(found.values, expected.values, atol=1e-3)
        assert any(c.endswith("_vel") for c in found.channels) == (suffix != "mat")
    assert "Did you mean 'mview'" in refusal(capsys, *command, "--format", "view")


def test_a_plugins_format_is_read_and_written(tmp_path):
    sonorant.load_plugin(sonorant.new_plugin("track-format", "coils", tmp_path) / "sonorant_coils")
    try:
        soundfile.write(tmp_path / "a.wav", NOISE, 16_000)
        sonorant.ema_predict(MODEL, tmp_path / "a.wav", tmp_path / "out", format="coils")
        shutil.move(tmp_path / "out/a.coils", tmp_path)
        assert sonorant.ema_read(tmp_path)["a"].track.times[-1] == pytest.approx(1)
    finally:
        registry.installed.cache_clear()
        registry.code_version.cache_clear()


def test_the_check_notices_a_format_in_other_units():
    plugin = broken(Example, "read", lambda t, *_: Track(t.values / 10, t.channels, t.rate))
    with pytest.raises(ConformanceError, match="millimetres"):
        check("track-format", plugin)
