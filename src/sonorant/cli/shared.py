"""What several commands have in common."""

import argparse
import inspect
import re
import sys
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

import sonorant
from sonorant.errors import suggestion

T = TypeVar("T")
DATA_HELP = "a Kaldi data directory, a manifest, a file, or a folder (a sub-folder is a speaker)"
MODEL_HELP = "a model's folder, or english for the bundled model"
_LISTED = 50


class Parser(argparse.ArgumentParser):
    """Gives one line for a mistake, with the nearest name for a misspelt flag."""

    def __init__(self, **options: Any) -> None:
        self._has_commands = False
        super().__init__(allow_abbrev=False, **options)

    def add_subparsers(self, **options: Any) -> Any:
        self._has_commands = True
        return super().add_subparsers(**options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if not self._has_commands:
            known = ["--help", *re.findall(r"--[\w-]+", self.format_usage())]
            for flag in (word.partition("=")[0] for word in args or ()):
                if flag.startswith("--") and flag not in (*known, "--"):
                    self.error(f"there is no option '{flag}'. {suggestion(flag, known)}")
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def add_work_flags(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("--out", required=True, help=out)
    add_settings(parser)
    add_jobs(parser)


def add_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_scheduler(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a dask cluster to work on")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=DATA_HELP)
    add_tiers(parser)
    add_pipes(parser)


def add_tiers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tier",
        dest="tiers",
        action="append",
        default=[],
        metavar="NAME",
        help="a speaker's tier in TextGrid or .eaf files; may be repeated, or have a *",
    )


def add_pipes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--allow-pipes", action="store_true", help="run the commands in DATA")


def add_language(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lexicon", metavar="FILE", help="default: words are spelled out")
    parser.add_argument("--letters", metavar="FILE", help="the sounds of letters, for spelling out")
    parser.add_argument("--lm", metavar="ARPA", help="default: an n-gram of the transcripts")


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        dest="settings",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="change an option; `sonorant plugins NAME` lists them",
    )
    parser.add_argument("--config", metavar="FILE", help="options in TOML; --set overrides them")
    add_plugins(parser)


def add_plugins(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plugin", metavar="FILE", action="append", help="a plugin that is not installed"
    )


def called(function: Callable[..., T], arguments: argparse.Namespace) -> T:
    """Call a command's function with those arguments that it has parameters for."""
    values = dict(vars(arguments))
    from_file = sonorant.read_settings(values["config"]) if values.get("config") else {}
    values["settings"] = from_file | dict(values.get("settings", ()))
    names = inspect.signature(function).parameters
    return function(**{name: values[name] for name in names if name in values})


def list_faults(faults: Mapping[str, str], verb: str = "No output for") -> int:
    """Print the utterances that failed. Return the exit status of a batch."""
    for name in sorted(faults)[:_LISTED]:
        print(f"{verb} {name}: {faults[name]}", file=sys.stderr)
    if rest := sorted(faults)[_LISTED:]:
        print(f"{verb} these too: {' '.join(rest)}", file=sys.stderr)
    return int(bool(faults))


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, not '{text}'")
    return key.strip(), value.strip()
