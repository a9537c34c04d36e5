"""Fixtures for outside oracles, and for a small corpus and model that many tests share."""

import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sonorant
from harness import SHARED
from sonorant.evaluation.wer import Errors
from sonorant.runtime.workspace import Workspace
from support import DEMO, LEXICON, call, copy_speakers, write

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def required(oracle, name):
    """Skip a test whose oracle is absent, or fail it where every oracle must be there."""
    if not oracle:
        absent = pytest.fail if os.environ.get("SONORANT_REQUIRE_ORACLES") else pytest.skip
        absent(f"needs {name}")
    return oracle


class ReferenceData:
    """The folder that SONORANT_DATA names. A test that asks for an absent part is skipped."""

    def __truediv__(self, part):
        path = SHARED / part
        return required(path.exists() and path, f"{path}; see CONTRIBUTING.md")

    def glob(self, pattern):
        return required(sorted(SHARED.glob(pattern)), f"{SHARED / pattern}; see CONTRIBUTING.md")


@pytest.fixture(scope="session")
def shared():
    return ReferenceData()


@pytest.fixture(scope="session")
def kaldi():
    program = shutil.which("compute-mfcc-feats", path=os.environ.get("KALDI_BIN"))
    return Path(required(program, "Kaldi's programs, on PATH or in KALDI_BIN")).parent


@pytest.fixture(scope="session")
def sclite():
    return [required(shutil.which("sctk"), "NIST's sctk"), "sclite"]


@pytest.fixture
def nist_counts(sclite, tmp_path):
    """Return a function that scores two files with sclite and, given a GLM, as hubscr does."""

    def counts(reference, hypothesis, glm=None, flags=()):
        files = []
        for role, path in {"ref": reference, "hyp": hypothesis}.items():
            form, text = (
                path.suffix[1:] if path.suffix in (".stm", ".ctm") else "trn",
                path.read_text(),
            )
            if glm:
                text = call("sctk", "csrfilt", "-i", form, "-t", role, "-dh", glm, input=text)
            files += [f"-{role[0]}", write(tmp_path / f"nist.{role}", text), form]
        flags = ("-F", "-D") if glm else flags
        table = call(*sclite, *files, "-i", "spu_id", *flags, "-o", "rsum", "stdout")
        _, words, _, *kinds = map(int, re.findall(r"\d+", re.search(r"\| *Sum .*", table)[0])[:6])
        return Errors(words, *kinds).as_dict()

    return counts


@pytest.fixture(scope="session")
def opengrm():
    program = shutil.which("ngrammake", path=os.environ.get("OPENGRM_BIN"))
    return Path(required(program, "OpenGrm NGram, on PATH or in OPENGRM_BIN")).parent


@pytest.fixture(scope="session")
def praat():
    return required(shutil.which("praat"), "Praat")


@pytest.fixture(scope="session")
def chromium():
    return required(shutil.which("chromium"), "Chromium")


@pytest.fixture
def workspace():
    with Workspace(jobs=2) as opened:
        yield opened


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """Synthetic speech in the folders train and test, with a sub-folder for each speaker."""
    folder = tmp_path_factory.mktemp("speech")
    copy_speakers(DEMO, range(1, 13), folder / "train")
    copy_speakers(DEMO, range(43, 46), folder / "test")
    return folder


@pytest.fixture(scope="session")
def model(speech, tmp_path_factory):
    """The folder of a trained sat+svm model."""
    folder = tmp_path_factory.mktemp("model")
    sonorant.train(speech / "train", folder, lexicon=LEXICON, system="sat+svm")
    return folder
