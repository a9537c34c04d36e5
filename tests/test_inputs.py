"""Files as people save them give the clean result, or a message that names the cause."""

import gzip
import struct
import unicodedata

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from sonorant import SonorantError
from sonorant.data.corpus import Utterance, hold_out
from sonorant.data.words import Vocabulary
from sonorant.formats.arpa import read_arpa
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import read_data
from sonorant.formats.lexicon import read_lexicon
from sonorant.formats.settings import read_settings
from support import write

SAMPLES = np.random.default_rng(0).integers(-9000, 9000, 4000).astype(np.int16)
ARPA = "\\data\\\nngram 1=3\nngram 2=1\n\n\\1-grams:\n-99 <s> -1\n-1 </s>\n-0.5 a\n\n"
ARPA += "\\2-grams:\n-0.25 a </s>\n\\end\\\n"
SAVINGS = [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n" + text.replace(" ", "\t").replace("\n", " \n\n").rstrip(),
]


def samples_of(path):
    return read_audio(Utterance("u", "s", str(path)))[0]


@pytest.mark.parametrize(
    ("container", "encoding"),
    [("NIST", "PCM_16"), ("WAV", "PCM_24"), ("FLAC", "PCM_16"), ("WAV", "FLOAT")],
)
def test_any_container_gives_the_same_samples(tmp_path, container, encoding):
    stereo = np.column_stack([SAMPLES, SAMPLES[::-1]]) / 32768
    soundfile.write(tmp_path / "a.wav", stereo, 8000, encoding, format=container)
    np.testing.assert_array_equal(samples_of(tmp_path / "a.wav"), SAMPLES)


@pytest.mark.parametrize(
    ("size", "fault"),
    [(0x7FFFF000, None), (0xFFFFFFFF, None), (0, None), (9000, "cut off")],
)
def test_wav_headers_with_odd_sizes(tmp_path, size, fault):
    path = tmp_path / "a.wav"
    soundfile.write(path, SAMPLES, 8000)
    path.write_bytes(path.read_bytes()[:40] + struct.pack("<I", size) + SAMPLES.tobytes())
    if fault:
        with pytest.raises(SonorantError, match=f"a.wav.*{fault}"):
            samples_of(path)
    else:
        np.testing.assert_array_equal(samples_of(path), SAMPLES)


@pytest.mark.parametrize("saved", SAVINGS)
def test_lexicons_in_every_style(tmp_path, saved):
    text = ";;; a comment\nREAD R IY D # present\nREAD(2) 0.5 R EH D\nREAD R IY D\n"
    entries = read_lexicon(write(tmp_path / "lexicon", saved(text))).entries()
    assert list(entries) == [("READ", ("R", "IY", "D"), 1), ("READ", ("R", "EH", "D"), 0.5)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a A\nb\n", "line 2.*no phones"),
        ("#0 A\n", "reserved"),
        ("a 1.5 A\n", "at most 1"),
        ("", "no words"),
    ],
)
def test_broken_lexicons(tmp_path, text, cause):
    with pytest.raises(SonorantError, match=cause):
        read_lexicon(write(tmp_path / "lexicon", text))


@pytest.mark.parametrize("saved", SAVINGS)
def test_language_models_plain_or_gzipped(tmp_path, saved):
    (tmp_path / "lm.gz").write_bytes(gzip.compress(saved("Made today.\n" + ARPA).encode()))
    for path in (tmp_path / "lm.gz", write(tmp_path / "lm", saved(ARPA))):
        assert read_arpa(path).log_probability(["a"]) == pytest.approx(-1.75 * np.log(10))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (ARPA[:-6], "cut short"),
        (ARPA.replace("1=3", "1=2"), "promises 2"),
        (ARPA.replace("-0.5", "x"), "line 8"),
        ("a b", "not an ARPA"),
    ],
)
def test_broken_language_models(tmp_path, text, cause):
    with pytest.raises(SonorantError, match=cause):
        read_arpa(write(tmp_path / "lm", text))


@pytest.mark.parametrize("saved", SAVINGS)
def test_data_directories(tmp_path, saved):
    tables = {
        "wav.scp": "r a.wav\n",
        "segments": "v r 1 2.5\nu r 0 1\n",
        "text": "u x y\nv z\n",
        "utt2spk": "v s\nu s\n",
    }
    for name, text in tables.items():
        write(tmp_path / name, saved(text))
    audio = str(tmp_path / "a.wav")
    assert read_data(tmp_path) == [
        Utterance("u", "s", audio, ("x", "y"), 0, 1, recording="r"),
        Utterance("v", "s", audio, ("z",), 1, 2.5, recording="r"),
    ]


def test_commands_in_wav_scp_are_never_run(tmp_path):
    write(tmp_path / "wav.scp", f"u touch {tmp_path}/ran |\n")
    with pytest.raises(SonorantError, match="never run"):
        read_data(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_the_lexicon_decides_what_is_a_letter():
    vocabulary = Vocabulary(["ta:", "ta", "Ta", "café", "'em"])
    typed = [
        "ta:",
        "Ta",
        "TA:,",
        unicodedata.normalize("NFD", "Café."),
        "'em",
        "-",
        "<s>",
        "Other!",
    ]
    assert vocabulary.tokenise(typed) == ("ta:", "Ta", "ta:", "café", "'em", "other")


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12).filter(lambda sizes: sum(sizes) > 1))
def test_holding_out_leaves_something_on_both_sides(sizes):
    everything = [
        Utterance(f"{s}-{n}", str(s), "") for s, size in enumerate(sizes) for n in range(size)
    ]
    rest, held = hold_out(everything, max(1, len(everything) // 8))
    assert rest and held and sorted(rest + held, key=everything.index) == everything


def test_settings_pasted_from_a_page(tmp_path):
    path = write(
        tmp_path / "a.toml", "```toml\nnbest\xa0=\xa020\n\n[features]\nname = 'plp'\n```\n"
    )
    assert read_settings(path) == {"nbest": 20, "features": "plp"}
    with pytest.raises(SonorantError, match="line 3"):
        read_settings(write(path, "a = 1\n\nb = plp\n"))
