"""A progress bar on a terminal, and nothing elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Progress:
    """Shows the current stage, and how far it is through its current pass over the data."""

    def __init__(self) -> None:
        self._display: Any = None
        self._tasks: list[Any] = []

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        self._display = self._display or _make_display()
        self._display.start()
        self._tasks.append(self._display.add_task(name, total=None))
        try:
            yield
        finally:
            self._display.remove_task(self._tasks.pop())
            if not self._tasks:
                self._display.stop()

    def update(self, done: int, total: int) -> None:
        if self._tasks:
            # Stopping just short of the total keeps the stage's clock running between passes.
            self._display.update(self._tasks[-1], completed=done, total=total + 1e-6)


def _make_display() -> Any:
    from rich import console, progress

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
    )
