"""The `sonorant` command. Each module here declares one sub-command and calls its function."""

import _thread
import argparse
import gc
import io
import logging
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import NoReturn

from sonorant.cli import (
    adapt,
    align,
    compare,
    decode,
    ema,
    export_kaldi,
    features,
    import_ctc,
    import_kaldi,
    lm,
    new_plugin,
    plugins,
    run,
    score,
    stream,
    suspects,
    train,
    validate,
)
from sonorant.cli.shared import Parser
from sonorant.errors import SonorantError
from sonorant.registry import installed, load_plugin

_COMMANDS: tuple[ModuleType, ...] = (
    validate,
    train,
    decode,
    stream,
    align,
    adapt,
    score,
    suspects,
    features,
    lm,
    ema,
)
_COMMANDS += (import_ctc, import_kaldi, export_kaldi, run, compare, plugins, new_plugin)
_INTERRUPTED = 130


def program(argv: Sequence[str] | None = None) -> int:
    """Run `main` as a process. The collector seldom runs, since imports make no garbage."""
    gc.set_threshold(200_000)
    # Freeing a large block raises glibc's mmap threshold, so that later arrays up to this size
    # reuse the heap and cause no fresh page faults.
    bytes(31 << 20)
    status = main(argv)
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # On Windows, redirected output has an encoding that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    hook, sys.unraisablehook = sys.unraisablehook, _interrupt_again
    try:
        for path in vars(arguments).get("plugin") or ():
            load_plugin(path)
        return arguments.execute(arguments)
    except SonorantError as error:
        print(f"sonorant: {error}", file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        remedy = "Check the path, its permissions and the free space."
        print(f"sonorant: {place}{error.strerror or error}. {remedy}", file=sys.stderr)
    except MemoryError:
        remedy = "Raise the limit (ulimit -v, or the job's), lower --jobs, or use less data."
        print(f"sonorant: memory ran out. {remedy}", file=sys.stderr)
    except KeyboardInterrupt:
        print("sonorant: interrupted. Run the same command to resume.", file=sys.stderr)
        return _INTERRUPTED
    finally:
        sys.unraisablehook = hook
    return 1


def run_recipe(recipe: type) -> NoReturn:
    """Run a recipe's script with the flags of `sonorant run`. It is named after its file.

    A copy of a bundled recipe takes that recipe's place, so that its changes count.
    """
    name = Path(sys.argv[0]).stem
    installed().override("recipe", name, recipe)
    sys.exit(program(["run", name, *sys.argv[1:]]))


def _interrupt_again(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that arrives while a finaliser runs, so repeat it just after."""
    if ignored.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(ignored)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="sonorant", description="A plugin-based speech toolkit.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _COMMANDS:
        name = module.__name__.rpartition(".")[2].replace("_", "-")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.declare(command)
        command.set_defaults(execute=module.execute)
    return parser
