"""Each parser meets damaged copies of a sound file, and must read or refuse them within bounds."""

import faulthandler
import random
import re
import shutil
import struct
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest

import sonorant
from sonorant import SonorantError
from sonorant.data.corpus import Utterance
from sonorant.formats import annotations, arpa, audio, letters
from sonorant.formats.folder import read_data
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.htk.features import read_htk
from sonorant.formats.kaldi import openfst
from sonorant.formats.lexicon import read_lexicon
from sonorant.formats.nist import stm
from sonorant.formats.transcripts import read_transcripts
from sonorant.testing import tone_corpus
from sonorant_ema.formats.tracks import read_track
from sonorant_features.hcopy import read_htk_config
from sonorant_htk import slf as htk_lattice
from sonorant_kaldi import lattice_file as kaldi_lattice
from sonorant_kaldi import model_file, option_file
from sonorant_scoring import glm
from sonorant_scoring.ctm import read_ctm
from support import call, write

MOST_BYTES, HUNG_SECONDS, COPIES = 60 << 20, 120, 150
NUMBERS = [b"-1", b"0", b"nan", b"inf", b"1e999", b"2147483647", b"9" * 30, b"9" * 5000, b""]
INTEGERS = [struct.pack(f"{order}i", n) for order in "<>" for n in (-1, 0, 2**31 - 1, 10**8)]


def damaged(data, seed):
    draw = random.Random(seed)
    at = draw.randrange(min(len(data), draw.choice([40, 400, len(data)])))
    number = re.compile(rb"\d+").search(data, at)
    first, last = number.span() if number else (at, at)
    return draw.choice(
        [
            data[:at],
            data[:at] + draw.randbytes(1) + data[at + 1 :],
            data[:at] + draw.choice(INTEGERS) + data[at + 4 :],
            data[:first] + draw.choice(NUMBERS) + data[last:],
            data[:at] + data[at + draw.randrange(1, 30) :],
            data[:at] + draw.choice(b'{}[]()<>/\\" \n').to_bytes() + data[at:],
        ]
    )


def survive(path, read, copies=COPIES):
    data = path.read_bytes()
    read(path)
    faulthandler.dump_traceback_later(HUNG_SECONDS, exit=True)
    tracemalloc.start()
    try:
        for seed in range(copies):
            path.write_bytes(damaged(data, seed))
            with suppress(SonorantError), np.errstate(all="ignore"):
                read(path)
            assert tracemalloc.get_traced_memory()[1] < MOST_BYTES, f"seed {seed}"
    finally:
        tracemalloc.stop()
        faulthandler.cancel_dump_traceback_later()
        path.write_bytes(data)


def sound(path):
    return audio.read_audio(Utterance("u", "s", str(path)))


SAMPLES = {
    "arpa/kenlm/toy1.arpa": arpa.read_arpa,
    "ema/ag500.pos": read_track,
    "ema/ag500.txt": read_track,
    "ema/ag501-v003.pos": read_track,
    "ema/esttrack.bin": read_track,
    "ema/esttrack.txt": lambda path: read_track(shutil.copy(path, path.with_suffix(".ema"))),
    "ema/ndi-wave.tsv": read_track,
    "htk-features/kaldi/hcopy1.conf": read_htk_config,
    "htk-features/kaldi/test.wav": sound,
    "htk-features/pyhtk/file.htk": read_htk,
    "htk-labels/words.mlf": htk_labels.read_mlf,
    "htk-slf/lattice.slf": lambda path: htk_lattice.read_slf(path).grammar(),
    "kaldi-ark/mini_librispeech2/data/raw_mfcc_mini_librispeech2.1.ark": sonorant.read_archive,
    "nist-scoring/example.glm": lambda path: glm.read_glm(path).applied(" SHE'S ", "ctm", "hyp"),
    "nist-scoring/lvc_hypm.ctm": read_ctm,
    "nist-scoring/lvc_refm.stm": stm.read_stm,
    "nist-scoring/csrnab1.ref": read_transcripts,
    "nist-scoring/tests.hyp": lambda path: sonorant.score(path, path, lenient=True),
    "sphere/lhotse/stereo.sph": sound,
    "textgrid/mary.TextGrid": annotations.read_tiers,
}


@pytest.mark.parametrize("name", SAMPLES)
def test_other_programs_files(shared, tmp_path, name):
    source = shared / f"formats/{name}"
    copy = tmp_path / source.name.replace(".bin", ".ema")
    copy.write_bytes(source.read_bytes())
    survive(copy, SAMPLES[name], 40 if name.startswith(("ema", "nist-scoring/tests")) else COPIES)


@pytest.mark.parametrize(
    ("name", "text", "read"),
    [
        ("lexicon", "a 0.5 A B\nb(2) 1 B\n", read_lexicon),
        ("letters", "ch t 3\nx k s\n", letters.read_letters),
        (
            "mfcc.conf",
            "--sample-frequency=8000 # rate\n--high-freq=-200\n",
            option_file.read_mfcc_config,
        ),
        ("segments", "u r 0.5 1.5\nv r 2 -1\n", lambda path: read_data(path.parent)),
        ("a.ark", "a [\n1 2\n3 4 ]\nb 1 2 3\nc [ 1 ]\n", sonorant.read_archive),
        ("a.scp", "a m:0[0:1,0:0]\n", sonorant.read_archive),
        ("a.toml", "a = 1\n[b]\nname = 'c'\n", sonorant.read_settings),
        ("a.txy", "".join(f"{n}000" + "\t1" * 16 + "\n" for n in range(3)), read_track),
        ("a.csv", "time,x\n0,1\n0.1,2\n0.2,3\n", read_track),
    ],
)
def test_typed_files(tmp_path, name, text, read):
    write(tmp_path / "wav.scp", "r a.wav\n")
    write(tmp_path / "m", "[\n1 2\n3 4 ]\n")
    survive(write(tmp_path / name, text), read)


@pytest.fixture(scope="module")
def exported(kaldi, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    tone_corpus(folder)
    model = sonorant.train(folder / "train", folder / "model", settings={"sat.gaussians": 1})
    sonorant.export_kaldi(model, folder)
    sonorant.decode(model, folder / "test/f/f-0.wav", folder, export="kaldi")
    call(kaldi / "gmm-copy", "exp/final.mdl", "binary.mdl", cwd=folder)
    call(kaldi / "fstconvert", "--fst_type=const", "lang/G.fst", "const.fst", cwd=folder)
    for form, name in (("ark", "binary.lat"), ("ark,t", "text.lat")):
        call(kaldi / "lattice-copy", "ark:gzip -cd lat.gz |", f"{form}:{name}", cwd=folder)
    return folder


@pytest.mark.parametrize("name", ["binary.mdl", "const.fst", "binary.lat", "text.lat"])
def test_kaldis_objects(exported, name):
    def lattices(path):
        return [
            own.grammar() for own in kaldi_lattice.read_lattices([path], "abcdefghi", ()).values()
        ]

    readers = {"mdl": model_file.read_model, "fst": openfst.read_fst, "lat": lattices}
    survive(exported / name, readers[name[-3:]])


@pytest.mark.parametrize(
    "name",
    ["exp/tree", "exp/final.mdl", "exp/final.mat", "lang/L.fst", "lang/G.fst", "lang/phones.txt"],
)
def test_a_whole_import(exported, name):
    def read(_):
        sonorant.import_kaldi(exported / "exp", exported / "imported", lang=exported / "lang")

    survive(exported / name, read, 40)


@pytest.mark.parametrize("pattern", ["model.json", "*.npz"])
def test_our_own_models(exported, pattern):
    survive(
        next((exported / "model").glob(pattern)), lambda path: sonorant.Model.load(path.parent), 60
    )
