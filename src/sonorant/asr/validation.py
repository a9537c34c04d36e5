"""What `validate` finds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sonorant.arguments import brief_repr
from sonorant.data.corpus import Faults
from sonorant.errors import SonorantError


@dataclass(frozen=True)
class Validation:
    """`errors` would stop training. It would skip the utterances in `faults`, and go on.

    The `speechless` utterances would be trained on, though their words cannot be heard.
    """

    facts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    faults: Faults = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    speechless: list[str] = field(default_factory=list)

    __repr__ = brief_repr

    @property
    def verdict(self) -> str:
        if self.errors:
            return "Training cannot start."
        if self.faults:
            return f"Training can start, but would skip {len(self.faults)} of the utterances."
        if self.speechless:
            return f"Training can start, but {len(self.speechless)} of the utterances lack speech."
        return "Ready to train."

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Record bad input as an error, and go on after the block."""
        try:
            yield
        except SonorantError as error:
            self.errors.extend(m for m in error.messages if m not in self.errors)
