"""The changelog's table of moved imports is true of the code."""

import re

import pytest

from support import ROOT

ROW = re.compile(r"^\| `(from sonorant\S* import [^`]+)` \| `(from [^`]+)` \|$", re.MULTILINE)


def test_each_old_import_is_gone_and_its_replacement_gives_the_same_name():
    rows = ROW.findall((ROOT / "CHANGELOG.md").read_text("utf-8"))
    assert rows, "CHANGELOG.md has no table of old and new imports."
    for old, new in rows:
        with pytest.raises(ImportError):
            exec(old, {})
        exec(new, names := {})
        assert old.split()[-1] in names
