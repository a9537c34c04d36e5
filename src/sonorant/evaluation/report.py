"""Writes `results.json` and the self-contained `report.html`."""

import base64
import json
import platform
from importlib import metadata
from pathlib import Path

import jinja2

from sonorant.evaluation.results import Results, Section, Table
from sonorant.formats.files import write_lines

_LIBRARIES = ("sonorant", "numpy", "numba", "scipy", "kaldifst")


def write_report(out: Path, recipe: str, results: Results, seconds: dict[str, float]) -> None:
    versions = {"python": platform.python_version(), **{n: metadata.version(n) for n in _LIBRARIES}}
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
        "versions": versions,
    }
    write_lines(out / "results.json", [json.dumps(record, indent=2, ensure_ascii=False)])
    sections = [*results.sections, _times(seconds)]
    if results.faults:
        skipped = Table(["utterance", "reason"], list(results.faults.items()))
        sections.append(Section("Skipped utterances", "These could not be used.", [skipped]))
    templates = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = environment.get_template("report.html").render(sections=sections, **record)
    write_lines(out / "report.html", [page])


def _times(seconds: dict[str, float]) -> Section:
    rows = [*seconds.items(), ("total", sum(seconds.values()))]
    text = "Wall time in this run. A stage that was read from the cache takes almost none."
    return Section("Time by stage", text, [Table(["stage", "seconds"], rows)])
