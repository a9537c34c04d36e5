"""Writes the record of a run: `results.json`, and `report.html` for people."""

import json
import platform
from importlib import metadata
from pathlib import Path

from sonorant.evaluation.report import write_page
from sonorant.evaluation.results import Results, Section, Table
from sonorant.formats.files import write_lines
from sonorant.options import Settings
from sonorant.registry import code_version

_MOST_LISTED = 200  # The page lists this many skipped utterances, and results.json has them all.
_LIBRARIES = (
    "sonorant",
    "numpy",
    "numba",
    "scipy",
    "scikit-learn",
    "kaldifst",
    "soundfile",
    "soxr",
)


def write_report(
    out: Path,
    recipe: str,
    results: Results,
    seconds: dict[str, float],
    settings: Settings,
) -> None:
    """`settings` are those that the user gave, with the corpus's folder."""
    options = (pair for values in results.options.values() for pair in values.items())
    versions = _versions()
    record = {
        "recipe": recipe,
        "corpus": results.corpus,
        "systems": results.systems,
        "tables": {
            s.title: [vars(table) for table in s.tables] for s in results.sections if s.tables
        },
        "skipped": results.faults,
        "seconds": {stage: round(spent, 2) for stage, spent in seconds.items()},
        "options": results.options,
        "given": settings,
        "seeds": {"built in": 0} | {key: value for key, value in options if key.endswith("seed")},
        "versions": versions,
        "items": results.items,
    }
    text = json.dumps(record, indent=2, ensure_ascii=False, default=str)
    write_lines(out / "results.json", [text])
    sections = [*results.sections, _times(seconds)]
    if results.faults:
        skipped = Table(["utterance", "reason"], list(results.faults.items())[:_MOST_LISTED])
        sections.append(
            Section("Skipped utterances", f"{len(results.faults)} could not be used.", [skipped])
        )
    write_page(out / "report.html", f"The {recipe} recipe on {results.corpus}", sections, versions)


def _versions() -> dict[str, str]:
    """`source` is a hash of the core and the plugins, which fixes the built-in seeds too."""
    packages = {point.dist.name for point in metadata.entry_points(group="sonorant") if point.dist}
    versions = {name: metadata.version(name) for name in (*_LIBRARIES, *sorted(packages))}
    return {"python": platform.python_version(), **versions, "source": code_version()[:12]}


def _times(seconds: dict[str, float]) -> Section:
    rows = [*seconds.items(), ("total", sum(seconds.values()))]
    text = "Wall time in this run. A stage that was read from the cache takes almost none."
    return Section("Time by stage", text, [Table(["stage", "seconds"], rows)])
