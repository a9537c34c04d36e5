"""Writes sections as a self-contained web page."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from sonorant.evaluation.results import Section
from sonorant.formats.files import write_lines

REPORT = "report.html"


def write_page(
    path: Path, title: str, sections: Sequence[Section], versions: Mapping[str, str] | None = None
) -> None:
    """Write one HTML file that holds its pictures and sounds. `versions` go in its footer."""
    templates = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    template = environment.get_template("report.html")
    write_lines(path, [template.render(title=title, sections=sections, versions=versions or {})])
