"""Fixtures for outside oracles, and for a small corpus and model that many tests share."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sonorant
from sonorant.experiment.workspace import Workspace
from support import DEMO, LEXICON, ROOT, copy_speakers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def required(found, name):
    """Skip a test whose oracle is absent, or fail it where every oracle must be there."""
    if not found:
        absent = pytest.fail if os.environ.get("SONORANT_REQUIRE_ORACLES") else pytest.skip
        absent(f"needs {name}")
    return found


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    return required((folder / "corpora").is_dir() and folder, "the reference data in ../shared")


@pytest.fixture(scope="session")
def kaldi():
    program = shutil.which("compute-mfcc-feats", path=os.environ.get("KALDI_BIN"))
    return Path(required(program, "Kaldi's programs, on PATH or in KALDI_BIN")).parent


@pytest.fixture(scope="session")
def sclite():
    return [required(shutil.which("sctk"), "NIST's sctk"), "sclite"]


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
