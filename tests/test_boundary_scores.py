"""`score --boundaries`, against sums done by hand and against an independent scorer."""

import json
import random
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sonorant
from sonorant.cli import main
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import write_textgrid
from sonorant_annotations.pairing import paired
from sonorant_annotations.timit import read_timit
from support import refusal

LABELS = ["aa", "iy", "t", "k", "m", "s", "z", "w"]


@pytest.fixture(scope="module")
def oracle(shared):
    pytest.importorskip("praatio")
    return runpy.run_path(str(shared / "tools/score_boundaries.py"))


def grid(path, **tiers):
    write_textgrid(
        path, [Tier(name, [Interval(*row) for row in rows]) for name, rows in tiers.items()], 9
    )
    return path


def disturbed(segments, rng):
    """Move every boundary by whole milliseconds, and drop or rename some of the segments."""
    shifts = {time: rng.randint(-3, 3) * 0.002 + 0.01 for s in segments for time in s[:2]}
    moved = [(a + shifts[a], b + shifts[b], text) for a, b, text in segments if rng.random() > 0.1]
    return [
        (a, b, rng.choice([text.upper() + "1"] * 5 + [*LABELS[:3], "sp"]))
        for a, b, text in moved
        if a < b
    ]


def test_starts_are_scored_and_ends_before_a_pause(tmp_path, capsys):
    reference = grid(tmp_path / "r.TextGrid", words=[(1, 2, "a"), (2, 3, "b"), (4, 5, "c")])
    hypothesis = grid(
        tmp_path / "h.TextGrid", words=[(1.01, 2.03, "A"), (2.03, 2.9, "b"), (4, 5, "c")]
    )
    assert main(["score", str(reference), str(hypothesis), "--boundaries", "--json"]) == 0
    expected = {"within_10_ms": 60, "within_20_ms": 60, "within_50_ms": 80, "mean_ms": 28}
    expected |= {"median_ms": 10, "bias_ms": 0, "boundaries": 5, "missing_files": 0}
    assert json.loads(capsys.readouterr().out) == {"words": pytest.approx(expected)}


@given(*[st.lists(st.sampled_from(LABELS), max_size=30)] * 2)
def test_labels_are_paired_as_the_oracle_pairs_them(oracle, reference, hypothesis):
    segments = ([(0, 0, label) for label in labels] for labels in (reference, hypothesis))
    assert paired(reference, hypothesis) == sorted(oracle["pairs"](*segments))


def test_folders_get_the_oracles_figures(oracle, shared, tmp_path):
    timit, rng = shared / "corpora/timit-sample/boundaries", random.Random(0)
    for phones in sorted(timit.glob("*.phn"))[:40]:
        tiers = {"phones": read_timit(phones), "words": read_timit(phones.with_suffix(".wrd"))}
        for side in ("ref/speaker", "hyp"):
            changed = {f"A - {name}": disturbed(rows, rng) for name, rows in tiers.items()}
            grid(tmp_path / side / f"{phones.stem}.TextGrid", **changed)
    next((tmp_path / "hyp").iterdir()).unlink()
    for reference in (timit, tmp_path / "ref"):
        for tier, figures in sonorant.score_boundaries(reference, tmp_path / "hyp").items():
            expected = oracle["score"](reference, tmp_path / "hyp", tier)
            assert [round(value, 1) for value in figures.values()] == list(expected.values())


def test_mistakes_are_named(tmp_path, capsys):
    for name in ("ref/s1/a", "ref/s2/a", "hyp/a", "other/b"):
        grid(tmp_path / f"{name}.TextGrid", words=[(1, 2, "a")])
    command = "score", "--boundaries", tmp_path / "ref"
    assert "Several files are called a" in refusal(capsys, *command, tmp_path / "hyp")
    assert "no boundaries to compare" in refusal(capsys, *command, tmp_path / "other")
    assert "does not exist" in refusal(capsys, *command, tmp_path / "absent")
    assert "--lenient" in refusal(capsys, *command, tmp_path / "hyp", "--lenient")
