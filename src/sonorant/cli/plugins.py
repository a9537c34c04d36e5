"""List the plugins, or the options of one."""

from argparse import ArgumentParser, Namespace

import sonorant
from sonorant.cli.shared import add_plugins
from sonorant.errors import SonorantError, suggestion
from sonorant.registry import Entry


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", nargs="?", help="show this plugin's options")
    add_plugins(parser)


def execute(arguments: Namespace) -> int:
    listed = sonorant.plugins()
    names = [entry.name for entry in listed.entries]
    if arguments.name and arguments.name not in names:
        raise SonorantError(
            f"No plugin is called '{arguments.name}'. {suggestion(arguments.name, names)}"
        )
    kind = None
    for entry in (entry for entry in listed.entries if arguments.name in (None, entry.name)):
        if entry.kind != kind:
            kind = entry.kind
            print(kind)
        summary = (entry.load().__doc__ or "").partition("\n")[0]
        print(f"  {entry.name:<20} {entry.package:<10} {summary}")
        if arguments.name:
            _print_options(entry)
    for failure in listed.failures:
        print(f"failed to load: {failure}")
    return 0


def _print_options(entry: Entry) -> None:
    from sonorant.options import describe, shown

    for key, value, purpose in describe(entry.load()()):
        print(f"    {key + '=' + shown(value):<34} {purpose}")
