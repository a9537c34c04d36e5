"""Containers, headers, arrays and sample rates: each gives the samples of the plain file."""

import shutil
import struct

import numpy as np
import pytest
import soundfile
import soxr

import sonorant
from sonorant import SonorantError
from sonorant.asr.rates import at_rate, chosen_rate
from sonorant.cli import main
from sonorant.data.corpus import Utterance
from sonorant.formats import audio
from sonorant.formats.folder import read_data
from sonorant.formats.htk.features import ParameterKind, write_htk
from sonorant.formats.matrices import frame_count
from sonorant_authoring.miniature import tone_corpus
from sonorant_ffmpeg import containers
from support import call, write

RATE = 16000
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, RATE).astype(np.int16)
PCM = SAMPLES.tobytes()
FORMAT = struct.pack("<HHIIHH", 1, 1, RATE, 2 * RATE, 2, 16)
PCM_GUID = bytes.fromhex("0100000000001000800000aa00389b71")
EXTENSIBLE = b"\xfe\xff" + FORMAT[2:] + struct.pack("<HHI", 22, 16, 4) + PCM_GUID


def chunk(name, body, size=None, padded=True):
    padding = b"\0" * (len(body) % 2 if padded else 0)
    return name + struct.pack("<I", len(body) if size is None else size) + body + padding


def riff(*chunks, magic=b"RIFF"):
    return chunk(magic, b"WAVE" + b"".join(chunks))


def rf64(size):
    sizes = chunk(b"ds64", struct.pack("<QQQI", size + 72, size, size // 2, 0))
    return riff(sizes, FMT, chunk(b"data", PCM, 0xFFFFFFFF), magic=b"RF64")


def sphere(body, *fields):
    header = "\n".join(["NIST_1A", "   1024", "sample_rate -i 8000", *fields, "end_head\n"])
    return header.encode().ljust(1024) + body


def samples_of(path, **span):
    return audio.read_audio(Utterance("u", "s", str(path), **span))[0]


def saved(path, data):
    path.write_bytes(data)
    return path


FMT, DATA = chunk(b"fmt ", FORMAT), chunk(b"data", PCM)
TAG = chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"field data of May\0"))
WHOLE = {
    "data in a tag": riff(FMT, TAG, DATA),
    "a long tag after": riff(FMT, DATA, chunk(b"id3 ", PCM)),
    "an ID3 tag appended": riff(FMT, DATA) + b"ID3\x03" + PCM,
    "odd chunk": riff(FMT, chunk(b"note", b"abc"), DATA),
    "odd chunk without padding": riff(FMT, chunk(b"note", b"abc", padded=False), DATA),
    "size 0": riff(FMT, chunk(b"data", PCM, 0)),
    "size 0, extensible": riff(chunk(b"fmt ", EXTENSIBLE), TAG, chunk(b"data", PCM, 0)),
    "size never updated": riff(FMT, chunk(b"data", PCM, 4096)),
    "20 ms too large": riff(FMT, chunk(b"data", PCM, len(PCM) + 640)),
    "RF64": rf64(len(PCM)),
}


@pytest.mark.parametrize("name", WHOLE)
def test_wav_is_read_by_its_chunks(tmp_path, name):
    path = saved(tmp_path / "a.wav", WHOLE[name])
    np.testing.assert_array_equal(samples_of(path), SAMPLES)
    np.testing.assert_array_equal(samples_of(path, start=0.5, end=0.75), SAMPLES[8000:12000])


STEREO_FIELDS = ("channel_count -i 2", "sample_n_bytes -i 2", "sample_byte_format -s2 01")
LOSSES = {
    "after a long tag": riff(FMT, chunk(b"JUNK", bytes(5000)), DATA)[:-9000],
    "RF64": rf64(2 * len(PCM)),
    "stereo SPHERE": sphere(PCM[:19200], *STEREO_FIELDS, "sample_count -i 8000"),
}


@pytest.mark.parametrize("name", LOSSES)
def test_a_real_loss_is_named(tmp_path, name):
    with pytest.raises(SonorantError, match=r"a\.wav is cut off"):
        samples_of(saved(tmp_path / "a.wav", LOSSES[name]))


def test_a_tag_after_no_samples_is_not_audio(tmp_path):
    with pytest.raises(SonorantError, match="no samples"):
        samples_of(saved(tmp_path / "a.wav", riff(FMT, chunk(b"data", b""), TAG)))


def test_sphere_that_calls_its_coding_mu_law(tmp_path):
    soundfile.write(tmp_path / "a.au", SAMPLES, 8000, "ULAW")
    codes = (tmp_path / "a.au").read_bytes()[-RATE:]
    fields = ("sample_n_bytes -i 1", "sample_coding -s6 mu-law", "sample_byte_format -s6 mu-law")
    path = saved(tmp_path / "a.sph", sphere(codes, *fields, f"sample_count -i {RATE}"))
    np.testing.assert_array_equal(samples_of(path), samples_of(tmp_path / "a.au"))


def test_kaldis_archives_of_wav_and_channel_column(kaldi, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.column_stack([SAMPLES, SAMPLES[::-1]]), RATE)
    write(tmp_path / "plain.scp", "q a.wav\nr a.wav\n")
    write(tmp_path / "segments", "u r 0.25 0.5 1\nv q 0.5 -1 0\n")
    call(kaldi / "wav-copy", "scp:plain.scp", "ark,scp:wav.ark,wav.scp", cwd=tmp_path)
    sonorant.features(tmp_path, tmp_path / "out", jobs=1)
    for folder in (tmp_path, tmp_path / "out"):
        second, first = (audio.read_audio(u)[0] for u in read_data(folder))
        np.testing.assert_array_equal(second, SAMPLES[::-1][4000:8000])
        np.testing.assert_array_equal(first, SAMPLES[8000:])


@pytest.fixture
def encode(tmp_path):
    """Return a function that has FFmpeg encode a 4 s chirp, and the chirp."""
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg")
    times = np.arange(4 * RATE) / RATE
    chirp = 9000 * np.sin(2 * np.pi * (200 + 300 * times) * times)
    soundfile.write(tmp_path / ".source.wav", chirp.astype(np.int16), RATE)

    def encoded(name, *before):
        call("ffmpeg", "-v", "error", *before, "-i", ".source.wav", name, cwd=tmp_path)
        return tmp_path / name

    return encoded, chirp


def lag_of(samples, expected):
    return abs(np.correlate(samples, expected, "full").argmax() - len(expected) + 1) / RATE


HALF_A_FRAME = 0.005  # seconds; FFmpeg's own record of Opus's lead-in is 4 ms short at 16 kHz
PICTURE = ("-f", "lavfi", "-i", "color=size=16x16:rate=5:duration=4")


@pytest.mark.parametrize("suffix", ["m4a", "mp4", "mov", "mkv", "webm"])
def test_segments_of_containers_are_at_their_times(encode, suffix):
    encoded, chirp = encode
    path = encoded(f"a.{suffix}", *(() if suffix == "m4a" else PICTURE))
    (whole,) = read_data(path.parent)
    segment = Utterance("u", "s", whole.audio, start=2.5, end=3.0)
    assert lag_of(audio.read_audio(segment, rate=RATE)[0], chirp[40000:48000]) < HALF_A_FRAME


def test_sound_that_starts_after_the_picture_keeps_its_time(encode):
    encoded, chirp = encode
    path = encoded("a.mkv", *PICTURE, "-itsoffset", "1")
    assert lag_of(samples_of(path, start=2.0, end=2.5), chirp[16000:24000]) < HALF_A_FRAME


def test_a_container_is_decoded_once_and_a_cut_one_is_named(encode, monkeypatch):
    path, decoded = encode[0]("a.mkv"), []
    decode = containers._decoded
    monkeypatch.setattr(
        containers, "_decoded", lambda *file: decoded.append(file[0]) or decode(*file)
    )
    for start in range(3):
        samples_of(path, start=start, end=start + 1)
    assert decoded == [str(path)]
    with pytest.raises(SonorantError, match="cut off"):
        samples_of(saved(path, path.read_bytes()[: -path.stat().st_size // 3]))


def test_each_stem_has_one_recording_and_an_unreadable_one_is_named(encode, tmp_path, capsys):
    for name in ("a.wav", "a.mp4", "b.wma"):
        encode[0](name)
    for name in ("a.txt", "b.txt", "c.txt", "c.dss", "README.txt", "README.pdf"):
        write(tmp_path / name, "one")
    assert [u.audio[-5:] for u in read_data(tmp_path)] == ["a.wav", "b.wma", "c.dss"]
    main(["validate", str(tmp_path), "--jobs", "1"])
    report = capsys.readouterr().out
    assert "c.dss cannot be read" in report and "skip 1 of" in report
    assert "ready" not in report.lower()


@pytest.mark.parametrize(
    "array",
    [
        SAMPLES.astype(np.int32) << 16,
        SAMPLES.astype(np.int32),
        SAMPLES.astype(np.int64) << 48,
        SAMPLES.tolist(),
        (SAMPLES.astype(int) + 32768).astype(np.uint16),
        SAMPLES / 32768,
        SAMPLES.astype(np.float32),
        SAMPLES[None],
        SAMPLES[:, None],
        np.column_stack([0 * SAMPLES, SAMPLES]),
        np.vstack([SAMPLES, -SAMPLES]),
    ],
)
def test_arrays_of_any_type_and_shape(array):
    np.testing.assert_array_equal(audio.scaled(array), SAMPLES)


def test_the_usual_rate_is_kept_up_to_16_khz():
    assert chosen_rate([8000] * 5 + [16000] * 80) == chosen_rate([44100, 48000]) == 16000
    assert chosen_rate([8000] * 80 + [16000] * 5) == 8000
    with pytest.raises(SonorantError, match="in Hz"):
        chosen_rate([16000], 16)


def test_upsampling_keeps_the_band_and_fills_the_one_above():
    tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000).astype(np.float32)
    spectrum = np.abs(np.fft.rfft(at_rate(tone, 8000, RATE, ""))) / 8000
    assert spectrum[1000] == pytest.approx(1, abs=0.01) and 0.05 < spectrum[7000] < 0.5


def test_training_on_high_and_mixed_rates(tmp_path, caplog):
    utterances = tone_corpus(tmp_path).train
    for n, utterance in enumerate(utterances):
        samples, rate = soundfile.read(utterance.audio)
        new_rate = 44100 if n else 8000
        soundfile.write(utterance.audio, soxr.resample(samples, rate, new_rate), new_rate)
    model = sonorant.train(tmp_path / "train", tmp_path / "a", system="mono", jobs=1)
    assert model.front_end.rate == 16000 and "Skipped" not in caplog.text
    assert [utterances[0].id in line for line in caplog.messages if "upsampled" in line] == [True]
    caplog.clear()
    assert not sonorant.decode(model, tmp_path / "train", tmp_path / "out", jobs=1).faults
    assert caplog.text.count("upsampled") == 1
    model = sonorant.train(tmp_path / "train", tmp_path / "b", system="mono", rate=8000, jobs=1)
    assert model.front_end.rate == 8000


def test_features_of_mixed_rates_compare(tmp_path, caplog):
    (tmp_path / "in").mkdir()
    speech = soxr.resample(SAMPLES[:14000] / 32768, 14000, RATE)
    for rate in (16000, 48000):
        soundfile.write(tmp_path / f"in/{rate}.wav", soxr.resample(speech, RATE, rate), rate)
    sonorant.features(tmp_path / "in", tmp_path / "out", jobs=1)
    low, high = dict(sonorant.read_archive(tmp_path / "out/feats.scp")).values()
    assert np.abs(low - high).mean() < 0.05 * low.std(axis=0).mean() and "16000 Hz" in caplog.text


def test_a_short_interval_is_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", SAMPLES, RATE)
    write(tmp_path / "wav.scp", "r a.wav\n")
    write(tmp_path / "segments", "u r 0 0.5\nv r 0.5 0.505\n")
    assert "from 0.5 s to 0.505 s" in sonorant.features(tmp_path, tmp_path / "out", jobs=1)["v"]


@pytest.mark.parametrize("kind", ["MFCC", "MFCC_C_K"])
def test_the_length_of_an_htk_file(tmp_path, kind):
    write_htk(tmp_path / "a.htk", np.ones((7, 3)), 0.01, ParameterKind.parse(kind))
    assert frame_count(str(tmp_path / "a.htk")) == 7
