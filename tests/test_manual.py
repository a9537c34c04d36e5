"""Runs the manual's examples, each page in a folder of its own."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from sonorant.data.tiers import Tier
from sonorant.formats.annotations import write_textgrid
from support import LEXICON, ROOT, call, write, write_reference
from test_own_data import joined

BLOCK = re.compile(r'(<!-- not run.*\n)?```(\w+)(?: title="(.+)")?\n((?s:.*?))```')
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if page.stem != "kaldi"]


def examples(page):
    return [found[1:] for found in BLOCK.findall(page.read_text()) if not found[0]]


def run_examples(page, folder):
    """A block with a title is a file. Others are run, unless a comment before them says why not."""
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, title, code in examples(page):
        if title:
            write(folder / title, code)
        elif language in ("sh", "python"):
            program = ["bash", "-ec"] if language == "sh" else [sys.executable, "-c"]
            call(*program, code, cwd=folder, env=os.environ | path)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.stem)
def test_the_examples_run(page, model, speech, tmp_path):
    for name, source in {"recordings": speech / "train", "new": speech / "test"}.items():
        shutil.copytree(source, tmp_path / name)
    shutil.copytree(model, tmp_path / "trained")
    shutil.copy(LEXICON, tmp_path / "lexicon.txt")
    shutil.copy(speech / "test/43/AD-43.p1.opus", tmp_path / "speech.opus")
    write_reference(speech / "test", tmp_path / "reference.txt")
    write(tmp_path / "sentences.txt", "one two three\nb c one\n")
    tiers = joined(speech / "test", [43, 44], tmp_path / "interviews/first.wav")
    named = [Tier(name, tier.intervals) for name, tier in zip(["Ana", "Ben"], tiers, strict=True)]
    write_textgrid(tmp_path / "interviews/first.TextGrid", named, 0)
    run_examples(page, tmp_path)


def test_the_tutorial_shows_the_example_as_it_is():
    source = ROOT / "examples/sonorant_gammatone/sonorant_gammatone/plugin.py"
    assert source.read_text() in (ROOT / "docs/plugins.md").read_text()


def test_the_papers_table_names_files_that_exist():
    paths = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/papers.md").read_text())
    assert len(paths) > 20
    assert not [
        p for p in paths if not any((ROOT / top / p).exists() for top in ("", "src", "plugins"))
    ]
