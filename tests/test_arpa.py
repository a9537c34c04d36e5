"""ARPA files as other toolkits write them."""

import gzip

import numpy as np
import pytest

from sonorant import SonorantError
from sonorant.formats.arpa import read_arpa, write_arpa
from sonorant.formats.kaldi.lang import read_symbols
from support import write

ARPA = (
    "\\data\\\nngram 1=3\nngram 2=2\n\n\\1-grams:\n-99\t<s>\t-0.1\n-0.6\t</s>\n-0.4\tyes\t-0.2\n\n"
    "\\2-grams:\n-0.3\t<s> yes\n-0.7\tyes yes\n\n\\end\\\n"
)


def log10_score(path, *words):
    return read_arpa(path).log_probability(words) / np.log(10)


@pytest.mark.parametrize("header", ["iARPA\n", "\niARPA\r\n\r\n", "qARPA 2 256 256\n"])
def test_irstlms_own_formats_are_refused(tmp_path, header):
    with pytest.raises(SonorantError, match="compile-lm"):
        read_arpa(write(tmp_path / "lm", header + ARPA))


@pytest.mark.parametrize("word", ["25\xa0000", "oui\u202f!", "\u3000", "end\xa0", "a\x85b\u2028c"])
def test_a_word_may_hold_any_space_outside_ascii(tmp_path, word):
    lm = read_arpa(write(tmp_path / "lm", ARPA.replace("yes", word)))
    write_arpa(tmp_path / "copy", lm)
    assert lm.words == read_arpa(tmp_path / "copy").words == ("<s>", "</s>", word)
    assert lm.grams[1].tolist() == [[0, 2], [2, 2]]
    assert read_symbols(write(tmp_path / "words.txt", f"<eps> 0\n{word} 1\n"))[1] == word


def test_fewer_ngrams_than_counted_are_read_and_more_are_not(tmp_path):
    fewer = write(tmp_path / "lm", ARPA.replace("1=3", "1=5").replace("2=2", "2=3"))
    assert log10_score(fewer, "yes") == pytest.approx(-0.3 - 0.2 - 0.6)
    with pytest.raises(SonorantError, match="line 12: the header promises 1 2-grams"):
        read_arpa(write(tmp_path / "lm", ARPA.replace("2=2", "2=1")))


def test_a_file_that_is_cut_anywhere_is_named(tmp_path):
    for size in range(len(ARPA) - 1):
        with pytest.raises(SonorantError, match=r"cut\.arpa"):
            read_arpa(write(tmp_path / "cut.arpa", ARPA[:size]))
    with pytest.raises(SonorantError, match="cut short"):
        read_arpa(write(tmp_path / "lm", ARPA[: ARPA.index(" yes\n\n")]))


@pytest.mark.parametrize("score", [3e-8, 0.25])
def test_a_positive_log_probability_keeps_its_value(tmp_path, score):
    path = write(tmp_path / "lm", ARPA.replace("-0.3", str(score)))
    assert log10_score(path, "yes") == pytest.approx(score - 0.2 - 0.6)


@pytest.mark.parametrize("filler", [b"\n", b"-1 a\n"])
def test_a_small_file_that_unpacks_to_gigabytes_is_refused(tmp_path, filler):
    head = gzip.compress(b"\\data\\\nngram 1=999999999999\n\\1-grams:\n")
    (tmp_path / "lm.gz").write_bytes(head + gzip.compress(filler * (1 << 22)) * 600)
    with pytest.raises(SonorantError, match="gunzip"):
        read_arpa(tmp_path / "lm.gz")
