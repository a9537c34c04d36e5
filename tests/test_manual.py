"""Runs the manual's examples, each page in a folder of its own, and those of the docstrings."""

import doctest
import inspect
import re
import shlex
import shutil

import pytest

import sonorant
from manual_pages import examples, run_example
from sonorant import cli
from sonorant.data.tiers import Tier
from sonorant.formats.annotations import write_textgrid
from support import LEXICON, ROOT, write, write_reference
from test_own_data import joined

TUTORIALS = sorted(ROOT.glob("docs/tutorials/*.md"))
# The tests of Kaldi's models run docs/kaldi.md, since they have what it needs.
PAGES = sorted({*ROOT.glob("docs/*.md"), *TUTORIALS} - {ROOT / "docs/kaldi.md"})
# The functions for articulograph data need other inputs than the folder below has.
FUNCTIONS = [
    name
    for name in sonorant.__all__
    if inspect.isfunction(getattr(sonorant, name)) and not name.startswith(("ema_", "read_track"))
]


def page_id(page):
    return page.relative_to(ROOT / "docs").with_suffix("").as_posix()


def run_examples(page, folder):
    for example in examples(page, in_tests=True):
        run_example(example, folder)


@pytest.fixture(scope="module")
def inputs(model, speech, tmp_path_factory):
    """A folder with the files that the examples take for granted."""
    folder = tmp_path_factory.mktemp("inputs")
    for name, source in {"recordings": speech / "train", "new": speech / "test"}.items():
        shutil.copytree(source, folder / name)
    shutil.copytree(model, folder / "trained")
    shutil.copy(LEXICON, folder / "lexicon.txt")
    shutil.copy(speech / "test/43/AD-43.p1.opus", folder / "speech.opus")
    write_reference(speech / "test", folder / "reference.txt")
    write(folder / "sentences.txt", "one two three\nb c one\n")
    tiers = joined(speech / "test", [43, 44], folder / "interviews/first.wav")
    named = [Tier(name, tier.intervals) for name, tier in zip(["Ana", "Ben"], tiers, strict=True)]
    write_textgrid(folder / "interviews/first.TextGrid", named, 0)
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p, in_tests=True)], ids=page_id)
def test_the_examples_run(page, inputs, tmp_path):
    run_examples(page, shutil.copytree(inputs, tmp_path, dirs_exist_ok=True))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstrings_example_runs(name, inputs, tmp_path, monkeypatch):
    text = getattr(sonorant, name).__doc__
    example = doctest.DocTestParser().get_doctest(text, {"sonorant": sonorant}, name, None, 0)
    assert f"sonorant.{name}(" in "".join(step.source for step in example.examples)
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path, dirs_exist_ok=True))
    assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize("page", TUTORIALS, ids=page_id)
def test_a_tutorials_commands_have_valid_flags(page):
    """Most tutorials are too slow to run here, so this notices a flag that has changed."""
    scripts = "".join(example.code for example in examples(page) if example.language == "sh")
    commands = re.findall(r"^sonorant ([^|>#\n]+)", scripts.replace("\\\n", " "), re.MULTILINE)
    assert commands
    for command in commands:
        cli._parser().parse_args(shlex.split(command))


def test_the_tutorial_shows_the_example_as_it_is():
    source = ROOT / "examples/sonorant_gammatone/sonorant_gammatone/plugin.py"
    assert source.read_text() in (ROOT / "docs/tutorials/plugins.md").read_text()


def test_the_papers_table_names_files_that_exist():
    paths = re.findall(r"`([\w/]+\.py)`", (ROOT / "docs/papers.md").read_text())
    assert len(paths) > 20
    assert not [
        p for p in paths if not any((ROOT / top / p).exists() for top in ("", "src", "plugins"))
    ]
