"""Finds and runs the examples of a page of the manual.

A block with a title is a file, and `sh` and `python` blocks are run. An `output` block holds what
the block before it printed. Three comments hold examples back:

    <!-- not run: why -->            the next block is never run
    <!-- needs torch -->             the tests run the next block only if that package is there
    <!-- not run in tests: why -->   the rest of the page is left to scripts/make_tutorials.py
"""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_BLOCK = re.compile(
    r"(?:(?P<held><!-- not run(?! in tests).*\n)|<!-- needs (?P<needs>\w+) -->\n)?"
    r'```(?P<language>\w+)(?: title="(?P<title>.+)")?\n'
    r"(?P<code>(?s:.*?))```(?:\n\n```output\n(?P<output>(?s:.*?))```)?"
)


class Example(NamedTuple):
    """`output` is the span of the page that shows what the example prints, if any does."""

    language: str
    title: str | None
    code: str
    output: tuple[int, int] | None


def examples(page, in_tests=False):
    text = page.read_text("utf-8")
    if in_tests:
        text = text.partition("<!-- not run in tests")[0]
    return [
        Example(
            *block.group("language", "title", "code"),
            None if block["output"] is None else block.span("output"),
        )
        for block in _BLOCK.finditer(text)
        if not block["held"] and not (in_tests and block["needs"] and not find_spec(block["needs"]))
    ]


def run_example(example, folder):
    """Return what the example prints, as a terminal would show it."""
    if example.title:
        (folder / example.title).parent.mkdir(parents=True, exist_ok=True)
        (folder / example.title).write_bytes(example.code.encode())
    if example.title or example.language not in ("sh", "python"):
        return ""
    program = ["bash", "-ec"] if example.language == "sh" else [sys.executable, "-c"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*program, example.code],
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, f"{example.code}\n{done.stdout}"
    return done.stdout
