"""Features against HTK's and Kaldi's, and the transforms against their definitions."""

import shutil
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant import SonorantError, registry
from sonorant.data.corpus import Utterance
from sonorant.data.features import Batch
from support import call, refusal, write

HTK_CASES = [
    *((f"kaldi/hcopy{n}.conf", "kaldi/test.wav", f"kaldi/test.wav.fea_htk.{n}") for n in "123456"),
    *((f"kaldi/fbank{n}.conf", "kaldi/test.wav", f"kaldi/test.wav.fbank_htk.{n}") for n in "1234"),
    ("kaldi/plp1.conf", "kaldi/test.wav", "kaldi/test.wav.plp_htk.1"),
    ("pyhtk/hcopy.conf", "pyhtk/file.raw", "pyhtk/file.htk"),
    ("pyhtk/8k/hcopy8k.conf", "pyhtk/8k/file.raw", "pyhtk/8k/file8k.htk"),
    ("voxforge/wav_config", "voxforge/sample1.wav", "voxforge/sample1.mfc"),
]
NOISE = np.random.default_rng(0).normal(0, 1000, 8000).astype(np.float32)


def read_htk(path):
    data = path.read_bytes()
    count, _, width, kind = header = struct.unpack(">iiHH", data[:12])
    if not kind & 0o2000:
        return header, np.frombuffer(data, ">f4", count * width // 4, 12).reshape(count, -1)
    scale, offset = np.frombuffer(data, ">f4", width, 12).reshape(2, -1)
    shorts = np.frombuffer(data, ">i2", (count - 4) * width // 2, 12 + 4 * width)
    return header, (shorts.reshape(count - 4, -1) + offset) / scale


def checksum_holds(path):
    data, total = path.read_bytes(), 0
    for word in np.frombuffer(data[12:-2], ">u2").tolist():
        total = (total * 65536 + word) % 36897
    return total == int.from_bytes(data[-2:], "big")


def htk(kind, **options):
    return (
        registry.create("features", "htk", targetkind=kind, **options).extract(NOISE, 16000).frames
    )


def batch_of(*utterances):
    named = [Utterance(str(n), speaker, "") for n, (speaker, _) in enumerate(utterances)]
    return Batch.join(named, [np.float32(frames).reshape(-1, 1) for _, frames in utterances], 0.01)


@pytest.mark.parametrize(("config", "audio", "expected"), HTK_CASES)
def test_features_equal_hcopys(shared, tmp_path, config, audio, expected):
    folder = shared / "formats/htk-features"
    assert not sonorant.features(folder / audio, tmp_path, htk_config=folder / config, format="htk")
    (written,) = tmp_path.glob("*.htk")
    (header, frames), (htk_header, htk_frames) = read_htk(written), read_htk(folder / expected)
    assert header == htk_header
    assert written.stat().st_size == (folder / expected).stat().st_size
    np.testing.assert_allclose(frames, htk_frames, atol=0.01, rtol=0)
    if header[3] & 0o10000:
        assert checksum_holds(folder / expected) and checksum_holds(written)


@pytest.mark.parametrize("kind", ["mfcc", "plp", "fbank"])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_presets_equal_kaldis(shared, kaldi, tmp_path, kind, rate):
    samples, _ = soundfile.read(shared / "formats/htk-features/kaldi/test.wav", dtype="int16")
    silence = 0 if kind == "plp" else 2000  # Kaldi's PLP of digital silence is not a number
    soundfile.write(tmp_path / "a.wav", np.pad(samples, (0, silence)), rate)
    scp = write(tmp_path / "wav.scp", f"a {tmp_path / 'a.wav'}\n")
    options = "--dither=0", f"--sample-frequency={rate}"
    call(kaldi / f"compute-{kind}-feats", *options, f"scp:{scp}", f"ark:{tmp_path}/theirs.ark")
    sonorant.features(tmp_path, tmp_path / "out", preset=f"kaldi-{kind}")
    call(kaldi / "copy-feats", f"scp:{tmp_path}/out/feats.scp", f"ark:{tmp_path}/ours.ark")
    ours, theirs = (sonorant.read_archive(tmp_path / f"{n}.ark")["a"] for n in ("ours", "theirs"))
    np.testing.assert_allclose(ours, theirs, atol=0.01, rtol=0)


def test_htk_qualifiers_follow_the_book():
    full = htk("MFCC_E_0_D_A_T")
    assert full.shape[1] == 4 * 14
    np.testing.assert_array_equal(htk("MFCC_E_0_D_A_T_N"), np.delete(full, 13, axis=1))
    assert full[:, 13].max() == 1
    centred = htk("MFCC_E_0_Z")
    np.testing.assert_allclose(centred[:, :13], full[:, :13] - full[:, :13].mean(0), atol=1e-4)
    np.testing.assert_array_equal(centred[:, 13], full[:, 13])
    np.testing.assert_allclose(np.log(htk("MELSPEC")), htk("FBANK"), rtol=1e-5)
    assert not np.allclose(htk("PLP", lpcorder=8), htk("PLP"), atol=0.01)


def test_zmeansource_removes_an_offset():
    extractor = registry.create("features", "htk", zmeansource=True)
    moved, still = (extractor.extract(NOISE + offset, 16000).frames for offset in (500, 0))
    np.testing.assert_allclose(moved, still, atol=1e-3)


@pytest.mark.parametrize(
    ("line", "named"),
    [("TARGETKIND = LPCEPSTRA", "LPCEPSTRA"), ("NUMCHANZ = 9", "NUMCHANS"), ("V1COMPAT = T", "v1")],
)
def test_what_is_not_implemented_is_refused(tmp_path, capsys, line, named):
    config = write(tmp_path / "config", f"TARGETRATE = 100000\nTARGETKIND = MFCC\n{line}\n")
    assert named in refusal(capsys, "features", tmp_path, "--htk-config", config, "--out", tmp_path)


@given(st.sampled_from(["mfcc", "plp", "fbank"]), st.integers(0, 3000), st.sampled_from([0, 1, 30]))
def test_any_length_and_level_gives_finite_whole_frames(name, length, gain):
    frames = registry.create("features", name).extract(gain * NOISE[:length], 16000).frames
    assert len(frames) == len(range(0, length - 399, 160))
    assert np.isfinite(frames).all()


def test_one_bad_file_costs_only_itself(speech, tmp_path):
    shutil.copy(speech / "test/43/AD-43.p1.opus", tmp_path / "good.opus")
    write(tmp_path / "bad.wav", "not audio")
    faults = sonorant.features(tmp_path, tmp_path / "out")
    assert list(faults) == ["bad"] and "bad.wav" in faults["bad"]
    assert list(sonorant.read_archive(tmp_path / "out/feats.scp")) == ["good"]


def test_an_id_cannot_lead_out_of_the_folder(speech, tmp_path):
    write(tmp_path / "data/wav.scp", f"../x {speech}/test/43/AD-43.p1.opus\n")
    with pytest.raises(SonorantError, match="cannot name a file"):
        sonorant.features(tmp_path / "data", tmp_path / "out", format="htk")


def test_transforms_stay_inside_utterances_and_speakers():
    batch = batch_of(("a", [0, 1, 2, 3, 4]), ("a", [10]), ("b", [7, 9]))
    spliced = registry.create("transform", "splice", context=1).apply(batch).frames
    assert spliced[4:].tolist() == [[3, 4, 4], [10, 10, 10], [7, 7, 9], [7, 9, 9]]
    slopes = registry.create("transform", "deltas", order=1).apply(batch).frames[:, 1]
    np.testing.assert_allclose(slopes, [0.5, 0.8, 1, 0.8, 0.5, 0, 0.6, 0.6], atol=1e-6)
    centred = registry.create("transform", "cmvn").apply(batch).frames[:, 0]
    np.testing.assert_allclose(centred[5:], [10 - 20 / 6, -1, 1], atol=1e-6)
