"""A method of inversion."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.track import EmaRecording
from sonorant.interfaces.inversion import InversionMethod, Inverter
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Example:
    """Another method, trained on the latest recordings only, in case the coils have drifted."""

    base: InversionMethod = part("inversion", "paper", "does the learning")
    latest: int = option(200, "recordings to learn from", least=1)

    def train(
        self, recordings: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        return self.base.train(recordings[-self.latest :], dev, workspace)

    def refit(
        self, inverter: Inverter, recordings: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        return self.base.refit(inverter, recordings[-self.latest :], workspace)
