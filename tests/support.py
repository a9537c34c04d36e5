"""Paths and helpers that several test files use."""

import shutil
import subprocess
import sys
from pathlib import Path

from sonorant.cli import main
from sonorant.formats.folder import read_data

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "recipes" / "demo"
LEXICON = ROOT / "plugins" / "sonorant_corpora" / "alphadigits.txt"
SONORANT = [sys.executable, "-m", "sonorant"]
QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update"


def copy_speakers(corpus, numbers, target):
    for number in numbers:
        (target / str(number)).mkdir(parents=True)
        for file in corpus.glob(f"*/AD-{number}.p*"):
            shutil.copy(file, target / str(number))
    return target


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def write_reference(folder, path):
    spoken = read_data(folder, transcripts=True)
    return write(path, "".join(f"{u.id} {' '.join(u.words)}\n" for u in spoken))


def call(*command, **options):
    """Run a program that must succeed, and return its output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(capsys, *arguments):
    """Run a command that must fail with one line, and return that."""
    try:
        status = main(list(map(str, arguments)))
    except SystemExit as stop:
        status = stop.code
    lines = capsys.readouterr().err.splitlines()
    assert status and len(lines) == 1, lines
    return lines[0]


def shown(chromium, page, profile):
    flags = f"--headless --disable-gpu --no-sandbox --disable-sync --dump-dom {QUIET}".split()
    flags += ["--virtual-time-budget=5000"]
    return call(chromium, *flags, f"--user-data-dir={profile}", page.as_uri(), timeout=120)
