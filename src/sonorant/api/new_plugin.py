"""`sonorant new-plugin`."""

import importlib.util
import keyword
import re
from importlib.resources import files
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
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
    "auditor": "suspects MODEL DATA --out out --set auditor=",
    "regressor": f"{_EMA}paper --set regressor=",
    "smoother": f"{_EMA}paper --set smoother=",
    "inversion": _EMA,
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

sonorant.load_plugin(Path(__file__).parents[1] / "{package}")  # works without installing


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


def new_plugin(kind: str, name: str, out: StrPath | None = None) -> Path:
    """Write a package with a working plugin and its test in `out`, by default `sonorant-<name>`."""
    if kind not in registry.KINDS:
        raise SonorantError(f"'{kind}' is not a kind of plugin. {suggestion(kind, registry.KINDS)}")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name):
        raise SonorantError(f"'{name}' cannot name a package. Use letters, digits and hyphens.")
    package, folder = f"sonorant_{name.lower().replace('-', '_')}", Path(out or f"sonorant-{name}")
    if name in registry.installed().names(kind) or importlib.util.find_spec(package):
        raise SonorantError(f"The name '{name}' is taken by an installed plugin. Choose another.")
    source = files("sonorant.scaffold").joinpath(f"{kind.replace('-', '_')}.py").read_text("utf-8")
    cls = re.sub("[-_]", "", name.title())
    cls += "Plugin" * (keyword.iskeyword(cls) or bool(re.search(rf"\b{cls}\b", source)))
    hook = _HOOK + f"\n{_STORED}" * ("class Trained" in source)
    templates = {"pyproject.toml": _PROJECT, "README.md": _README, f"{package}/__init__.py": hook}
    templates[f"tests/test_{package}.py"] = _TEST
    values = {"kind": kind, "name": name, "package": package, "cls": cls, "use": USES[kind]}
    texts = {path: template.format(**values) for path, template in templates.items()}
    renamed = re.sub(r"\bExample\b", cls, re.sub(r"\bTrained\b", f"Trained{cls}", source))
    texts[f"{package}/plugin.py"] = renamed.rstrip()
    if taken := [path for path in texts if (folder / path).exists()]:
        raise SonorantError(f"{folder / taken[0]} exists. Choose another name, or another --out.")
    for path, text in texts.items():
        write_lines(folder / path, [text])
    return folder
