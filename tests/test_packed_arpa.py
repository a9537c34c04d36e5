"""A language model may be packed with bzip2 or xz."""

import bz2
import lzma

import pytest

from sonorant import SonorantError
from sonorant.formats.arpa import read_arpa, write_arpa

ARPA = b"\\data\\\nngram 1=3\n\n\\1-grams:\n-99\t<s>\n-0.3\t</s>\n-0.3\tone\n\n\\end\\\n"


@pytest.mark.parametrize(("suffix", "packer"), [("bz2", bz2), ("xz", lzma)])
def test_a_packed_model_is_read_and_written(suffix, packer, tmp_path):
    path = tmp_path / f"lm.arpa.{suffix}"
    path.write_bytes(packer.compress(ARPA))
    write_arpa(path, read_arpa(path))
    assert packer.decompress(path.read_bytes()) == ARPA
    path.write_bytes(path.read_bytes()[:30] + bytes(30))
    with pytest.raises(SonorantError, match="cannot be read"):
        read_arpa(path)
