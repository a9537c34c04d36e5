"""Each option of compute-mfcc-feats equals Kaldi, is refused by name, or gets a note."""

import re
import subprocess

import numpy as np
import pytest
import soundfile

import sonorant
from sonorant import SonorantError
from sonorant.options import configured
from sonorant_kaldi import option_file
from sonorant_kaldi.option_file import mfcc_config_lines, read_mfcc_config
from support import call, write

NOISE = np.random.default_rng(0).normal(0, 1000, 4070).astype(np.int16)
SAMPLES = np.concatenate([NOISE, np.zeros(1200, np.int16), NOISE])
APPLIED = [
    "--energy-floor=1.0",
    "--energy-floor=2e8 --raw-energy=false",
    "--snip-edges=false",
    "--snip-edges=F --sample-frequency=22050",
    "--snip-edges=false --frame-length=16 --frame-shift=30",
    "--window-type=hanning --remove-dc-offset=false",
    "--window-type=sine --preemphasis-coefficient=0",
    "--window-type=blackman --blackman-coeff=0.4",
    "--window-type=rectangular --cepstral-lifter=0 --use-energy=false",
    "--num-mel-bins=40 --num-ceps=40 --low-freq=40 --high-freq=-200",
    "--htk-compat=f --round-to-power-of-two --vtln-warp=1.0 --subtract-mean=0 --vtln-map=",
]
REFUSED = ["htk-compat=true", "round-to-power-of-two=false", "subtract-mean", "vtln-warp=0.9"]
REFUSED += ["vtln-map=ark:warps", "config=other.conf", "num-cepz=3", "sample-frequency=0"]
PASSED_OVER = ["allow-downsample", "allow-upsample", "channel=0", "debug-mel=false", "verbose=1"]
PASSED_OVER += ["max-feature-vectors=5", "min-duration=0.1", "output-format=kaldi", "help=false"]
PASSED_OVER += ["vtln-low=200", "vtln-high=-900", "write-utt2dur=ark,t:seconds", "print-args=false"]


def config_file(folder, flags):
    return write(folder / "mfcc.conf", "\n".join(["--dither=0", *flags, ""]))


def kaldis_features(kaldi, config, samples, rate):
    folder = config.parent
    soundfile.write(folder / "a.wav", samples, rate)
    write(folder / "wav.scp", "a a.wav\n")
    call(kaldi / "compute-mfcc-feats", f"--config={config}", "scp:wav.scp", "ark:a.ark", cwd=folder)
    return sonorant.read_archive(folder / "a.ark")["a"]


def assert_equals_kaldi(kaldi, config, samples=SAMPLES):
    settings, rate = read_mfcc_config(config)
    extractor = configured("features", "kaldi-mfcc", settings)
    ours = extractor.extract(samples, rate).frames
    np.testing.assert_allclose(ours, kaldis_features(kaldi, config, samples, rate), atol=0.01)
    return extractor, rate


@pytest.mark.parametrize("flags", APPLIED)
def test_options_equal_kaldis_and_are_written_back(kaldi, tmp_path, flags):
    extractor, rate = assert_equals_kaldi(kaldi, config_file(tmp_path, flags.split()))
    exported = config_file(tmp_path, mfcc_config_lines(vars(extractor), rate))
    again, _ = assert_equals_kaldi(kaldi, exported)
    np.testing.assert_array_equal(*(e.extract(SAMPLES, rate).frames for e in (extractor, again)))


@pytest.mark.parametrize("length", [80, 150, 239, 240, 400])
def test_audio_shorter_than_a_frame_is_mirrored_as_in_kaldi(kaldi, tmp_path, length):
    assert_equals_kaldi(kaldi, config_file(tmp_path, ["--snip-edges=false"]), NOISE[:length])


@pytest.mark.parametrize("flag", REFUSED)
def test_what_would_give_other_features_is_refused_by_name(tmp_path, flag):
    with pytest.raises(SonorantError, match=f"--{flag.partition('=')[0]}"):
        read_mfcc_config(config_file(tmp_path, [f"--{flag}"]))


def test_harmless_options_change_nothing_in_kaldi_and_are_noted(kaldi, tmp_path, monkeypatch):
    notes = []
    monkeypatch.setattr(option_file.log, "warning", lambda _, path, name, why: notes.append(name))
    assert_equals_kaldi(kaldi, config_file(tmp_path, [f"--{flag}" for flag in PASSED_OVER]))
    assert notes == [flag.partition("=")[0] for flag in PASSED_OVER]
    read_mfcc_config(config_file(tmp_path, ["--dither=1"]))
    assert notes[-1] == "dither"


def test_every_option_that_kaldi_lists_is_accepted_at_its_default(kaldi, tmp_path):
    usage = subprocess.run([kaldi / "compute-mfcc-feats", "--help"], capture_output=True, text=True)
    defaults = re.findall(r"^  (--\S+) .*default = (.*)\)$", usage.stderr, re.MULTILINE)
    assert len(defaults) > 30
    settings, rate = read_mfcc_config(config_file(tmp_path, map("=".join, defaults)))
    np.testing.assert_array_equal(
        configured("features", "kaldi-mfcc", settings).extract(SAMPLES, rate).frames,
        configured("features", "kaldi-mfcc").extract(SAMPLES, 16000).frames,
    )


def test_export_names_an_option_that_kaldi_lacks(monkeypatch):
    notes = []
    monkeypatch.setattr(option_file.log, "warning", lambda _, name, value: notes.append(name))
    mfcc_config_lines(vars(configured("features", "mfcc", {"double_fft": True})), 16000)
    assert notes == ["double_fft"]


@pytest.mark.parametrize("rate", [8000, 11025, 22050])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mfcc", {"energy": True}),
        ("plp", {"energy": True, "window_ms": 32, "shift_ms": 5}),
        ("kaldi-mfcc", {"snip_edges": False}),
        ("kaldi-fbank", {"energy": True, "snip_edges": False, "window_ms": 20, "shift_ms": 25}),
        ("htk", {"targetkind": "MFCC_E", "enormalise": False}),
    ],
)
def test_a_frames_time_is_the_centre_of_the_samples_that_it_covers(name, settings, rate):
    extractor = configured("features", name, settings)
    column = -1 if name == "htk" else 0
    covered = []
    for sample in range(rate // 20):
        click = np.zeros(rate // 10, np.float32)
        click[sample] = 1000
        features = extractor.extract(click, rate)
        if features.frames[1, column] > 1:
            covered.append(sample)
    assert features.times[1] == pytest.approx((covered[0] + covered[-1] + 1) / 2 / rate)
