"""`sonorant compare`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sonorant import registry
from sonorant.api import StrPath
from sonorant.evaluation.scores import Compared

if TYPE_CHECKING:
    from sonorant.interfaces.commands import RunComparer


def compare(runs: Sequence[StrPath]) -> Compared:
    """Compare the output folders of `run`.

    Each system is tested against its namesake in the first run, or else that run's last system.
    Only runs on the same test items can be tested.

    Examples:
        >>> print(sonorant.compare(["first", "second"]).errors)  # doctest: +SKIP
    """
    compare_runs: RunComparer = registry.command("compare")
    return compare_runs([str(run) for run in runs])
