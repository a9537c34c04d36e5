"""Kaldi's archives and data directories, against its own programs."""

import gzip
import pickle
import shutil
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import sonorant
from sonorant import SonorantError
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.kaldi import ark as kaldi_ark
from support import call, write

MATRICES = arrays("f4", array_shapes(min_dims=2, max_dims=2), elements=st.floats(-99, 99, width=32))
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (8000, 2)).astype(np.int16)


@given(st.dictionaries(st.text("aé-1/", min_size=1), MATRICES))
def test_matrices_read_back(tmp_path, matrices):
    kaldi_ark.write_matrices(tmp_path / "a b.ark", tmp_path / "a.scp", matrices.items())
    for name in ("a b.ark", "a.scp"):
        np.testing.assert_equal(sonorant.read_archive(tmp_path / name), matrices)


@given(st.dictionaries(st.text("ab", min_size=1), st.lists(st.integers(0, 9999))))
def test_alignments_read_back(tmp_path, lists):
    kaldi_ark.write_alignments(tmp_path / "a.gz", ((k, np.array(v, int)) for k, v in lists.items()))
    found = sonorant.read_alignments(tmp_path / "a.gz", "phone")
    assert {key: own.ids.tolist() for key, own in found.items()} == lists


@pytest.mark.parametrize("method", [0, 2, 3, 5])
def test_every_form_equals_kaldis_reading(kaldi, tmp_path, method):
    random = np.random.default_rng(0)
    matrices = {"a": random.normal(size=(40, 5)).astype("f4"), "b": random.normal(size=(1, 3))}
    kaldi_ark.write_matrices(tmp_path / "in.ark", tmp_path / "in.scp", matrices.items())
    flags = ["--compress", f"--compression-method={method}"] * bool(method)
    call(kaldi / "copy-feats", *flags, "scp:in.scp", "ark,scp:made.ark,made.scp", cwd=tmp_path)
    place = (tmp_path / "made.scp").read_text().split()[1]
    write(tmp_path / "cut.scp", f"a {place}[3:9]\nb {place}[:,1:2]\nc {place}[30:41,0:0]\n")
    (tmp_path / "made.gz").write_bytes(gzip.compress((tmp_path / "made.ark").read_bytes()))
    for name, source in (("made.gz", "ark:made.ark"), ("cut.scp", "scp:cut.scp")):
        call(kaldi / "copy-feats", source, "ark,t:text.ark", cwd=tmp_path)
        ours, theirs = (sonorant.read_archive(tmp_path / file) for file in (name, "text.ark"))
        assert ours.keys() == theirs.keys()
        for key in ours:
            np.testing.assert_allclose(ours[key], theirs[key], atol=1e-5, strict=True)


def test_vectors_and_integers_in_both_forms(kaldi, tmp_path):
    for program, text in {"copy-vector": "a [ 1 2.5 ]\n", "copy-int-vector": "a 1 25\n"}.items():
        call(kaldi / program, f"ark:{write(tmp_path / 'text', text)}", f"ark:{tmp_path}/binary")
        values = [sonorant.read_archive(tmp_path / n)["a"].tolist() for n in ("text", "binary")]
        assert values[0] == values[1] == [float(x) for x in text.strip("a[] \n").split()]


def test_a_pickled_entry_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return shutil.copy, (__file__, tmp_path / "ran")

    (tmp_path / "a.ark").write_bytes(b"a PKL" + pickle.dumps(Trap()))
    with pytest.raises(SonorantError, match="not a Kaldi archive"):
        sonorant.read_archive(tmp_path / "a.ark")
    assert not (tmp_path / "ran").exists()


def test_lhotses_directory_gives_its_features(shared):
    folder = shared / "formats/kaldi-ark/mini_librispeech2"
    frames = dict(line.split() for line in (folder / "utt2num_frames").read_text().splitlines())
    found = {u.id: str(len(kaldi_ark.read_entry(u.audio))) for u in read_data(folder)}
    assert found == frames


def test_plain_pipes_need_no_shell_and_others_need_leave(tmp_path):
    soundfile.write(tmp_path / "a b.sph", SAMPLES, 8000, format="NIST")
    soundfile.write(tmp_path / "a.flac", SAMPLES, 8000)
    soundfile.write(tmp_path / "a.wav", SAMPLES, 8000)
    plain = "a /opt/sph2pipe -f wav -p -c 2 'a b.sph' |\nb flac -c -d -s a.flac |\n"
    write(tmp_path / "wav.scp", plain)
    np.testing.assert_array_equal([read_audio(u)[0] for u in read_data(tmp_path)], SAMPLES.T[::-1])
    write(
        tmp_path / "wav.scp",
        f"a cat {tmp_path}/a.wav |\nb {sys.executable} -c 'exit(\"no\" * 2)' |",
    )
    with pytest.raises(SonorantError, match="--allow-pipes"):
        read_data(tmp_path)
    good, bad = read_data(tmp_path, how=Reading(allow_pipes=True))
    np.testing.assert_array_equal(read_audio(good)[0], SAMPLES[:, 0])
    with pytest.raises(SonorantError, match="nono"):
        read_audio(bad)


def test_our_features_are_a_data_directory_in_kaldis_order(kaldi, tmp_path):
    for speaker in ("1", "13"):
        (tmp_path / "in" / speaker).mkdir(parents=True)
        for take in "ab":
            soundfile.write(tmp_path / f"in/{speaker}/{speaker}_{take}.wav", SAMPLES[:, 0], 8000)
            write(tmp_path / f"in/{speaker}/{speaker}_{take}.txt", "a word")
    out = tmp_path / "out"
    sonorant.features(tmp_path / "in", out)
    pairs = [line.split() for line in (out / "utt2spk").read_text().splitlines()]
    assert pairs == sorted(pairs) == sorted(pairs, key=lambda pair: pair[::-1])
    assert len({speaker for _, speaker in pairs}) == 2 and len(read_data(out)) == 4
    call(kaldi / "compute-cmvn-stats", "--spk2utt=ark:spk2utt", "scp:feats.scp", "ark:k", cwd=out)
    ours, theirs = (sonorant.read_archive(out / name) for name in ("cmvn.scp", "k"))
    np.testing.assert_allclose(list(ours.values()), list(theirs.values()), rtol=1e-4, atol=1e-2)


def test_channels_name_the_ctm_and_an_id_cannot_leave_out(model, speech, tmp_path):
    sound = speech / "test/43/AD-43.p1.opus"
    said = sound.with_suffix(".txt").read_text().strip()
    write(tmp_path / "data/wav.scp", f"good {sound}\n../bad {sound}\n")
    write(tmp_path / "data/text", f"good {said}\n../bad {said}\n")
    write(tmp_path / "data/reco2file_and_channel", "good call B\n")
    found = sonorant.align(model, tmp_path / "data", tmp_path / "out")
    assert "cannot name a file" in found.faults["../bad"]
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data", "out"]
    assert (tmp_path / "out/ctm").read_text().startswith("call B ")
