"""What several commands have in common."""

import argparse
import sys
from collections.abc import Mapping
from typing import Any, NoReturn

from sonorant.errors import suggestion

DATA_HELP = "a Kaldi data directory, a folder of audio (a sub-folder is a speaker), or one file"
SCHEDULER_HELP = "a dask scheduler, whose workers share this machine's files"
_LISTED = 50


class Parser(argparse.ArgumentParser):
    """Gives one line for a mistake, with the nearest name for a misspelt flag."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        known = [flag for flag in self._option_string_actions if flag.startswith("--")]
        if self._subparsers is None:
            for flag in (given.partition("=")[0] for given in args or ()):
                if flag.startswith("--") and flag not in (*known, "--"):
                    self.error(f"there is no option '{flag}'. {suggestion(flag, known)}")
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def add_work_flags(parser: argparse.ArgumentParser, out: str) -> None:
    parser.add_argument("--out", required=True, help=out)
    add_settings(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help="threads (default: all cores)")


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="change an option; `sonorant plugins NAME` lists them",
    )


def work_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {"out": arguments.out, "settings": dict(arguments.set), "jobs": arguments.jobs}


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
