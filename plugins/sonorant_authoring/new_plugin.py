"""The work of `sonorant new-plugin`: copies a template into a package of its own."""

import importlib.util
import keyword
import re
from importlib.resources import files
from pathlib import Path

from sonorant import registry
from sonorant.errors import SonorantError, suggestion
from sonorant.formats.files import write_lines

_DEMO = "run alphadigits --out out --set systems="
_EMA = "run mocha --out out --set systems="
# A command that tries a plugin of each kind, if its name is added.
USES = {
    "corpus": "run an4 --corpus FOLDER --out out --set corpus=",
    "features": f"{_DEMO}tri --set features=",
    "transform": f"{_DEMO}tri --set normalise=",
    "acoustic-model": f"{_DEMO}tri --set tri=",
    "projection": f"{_DEMO}sat --set projection=",
    "adapter": f"{_DEMO}sat --set adapter=",
    "language-model": "lm train TEXT --out lm.arpa --set lm=",
    "pruner": "lm prune ARPA --size 1000 --out lm.arpa --set pruner=",
    "g2p": "train DATA --lexicon LEXICON --out out --set g2p=",
    "normaliser": "align MODEL DATA --out out --set normaliser=",
    "decoder": f"{_DEMO}tri --set decoder=",
    "segments": f"{_DEMO}tri+svm --set segments=",
    "classifier": f"{_DEMO}tri+svm --set classifier=",
    "calibrator": f"{_DEMO}tri+svm --set calibrator=",
    "combiner": f"{_DEMO}tri --set combiner=",
    "system": _DEMO,
    "exchange": "export-kaldi MODEL --out out --set exchange=",
    "annotation": "plugins ",
    "export": "align MODEL DATA --out out --export ",
    "auditor": "suspects MODEL DATA --out out --set auditor=",
    "refiner": "align MODEL DATA --out out --set refiner=",
    "regressor": f"{_EMA}paper --set regressor=",
    "smoother": f"{_EMA}paper --set smoother=",
    "inversion": _EMA,
    "track-format": "ema predict MODEL DATA --out out --format ",
    "study": f"{_DEMO}mono --set tables=",
    "recipe": "run --out out ",
}
_PROJECT = """\
[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"

[project]
name = "sonorant-{name}"
version = "0.1.0"
dependencies = ["sonorant"]

[project.entry-points.sonorant]
{name} = "{package}"

[tool.setuptools]
packages = ["{package}"]"""
_HOOK = '''\
"""Registers the plugin by its path, so that only the commands which use it import it."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("{kind}", "{name}", "{package}.plugin:{cls}")'''
_STORED = '    register("stored", "{package}.{cls}", "{package}.plugin:Trained{cls}")'
_TEST = """\
from pathlib import Path

import sonorant
from sonorant.testing import check

sonorant.load_plugin(Path(__file__).parents[1] / "{package}")  # This needs no install.


def test_it_keeps_the_contract_of_its_kind():
    check("{kind}", "{name}")"""
_README = """\
# sonorant-{name}

A Sonorant plugin of the kind `{kind}`. Its code is in `{package}/plugin.py`.

```sh
pip install --editable . pytest
pytest
sonorant plugins {name}
sonorant {use}{name}
```"""


def write_package(kind: str, name: str, folder: Path) -> None:
    if kind not in registry.KINDS:
        raise SonorantError(f"'{kind}' is not a kind of plugin. {suggestion(kind, registry.KINDS)}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise SonorantError(f"'{name}' cannot name a package. Use letters, digits and hyphens.")
    package = f"sonorant_{name.lower().replace('-', '_')}"
    if name in registry.installed().names(kind) or importlib.util.find_spec(package):
        raise SonorantError(f"The name '{name}' is taken by an installed plugin. Choose another.")
    texts = _package_files(kind, name, package)
    if taken := [path for path in texts if (folder / path).exists()]:
        raise SonorantError(f"{folder / taken[0]} exists. Choose another name, or another --out.")
    for path, text in texts.items():
        write_lines(folder / path, [text])


def _package_files(kind: str, name: str, package: str) -> dict[str, str]:
    """Return the text of each file, by its path in the package's folder."""
    template = files("sonorant_authoring.templates") / f"{kind.replace('-', '_')}.py"
    source = template.read_text("utf-8")
    cls = re.sub("[-_]", "", name.title())
    if keyword.iskeyword(cls) or re.search(rf"\b{cls}\b", source):
        cls += "Plugin"
    patterns = {
        "pyproject.toml": _PROJECT,
        "README.md": _README,
        f"{package}/__init__.py": f"{_HOOK}\n{_STORED}" if "class Trained" in source else _HOOK,
        f"tests/test_{package}.py": _TEST,
    }
    values = {"kind": kind, "name": name, "package": package, "cls": cls, "use": USES[kind]}
    texts = {path: pattern.format(**values) for path, pattern in patterns.items()}
    renamed = re.sub(r"\bExample\b", cls, re.sub(r"\bTrained\b", f"Trained{cls}", source))
    return texts | {f"{package}/plugin.py": renamed.rstrip()}
