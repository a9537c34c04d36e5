"""A method of inversion."""

from collections.abc import Sequence
from dataclasses import dataclass

from sonorant.data.track import EmaRecording
from sonorant.interfaces.inversion import InversionMethod, Inverter
from sonorant.options import option, part
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Example:
    """Another method, trained on the latest takes only, in case the coils have drifted."""

    base: InversionMethod = part("inversion", "paper", "does the learning")
    latest: int = option(200, "takes to learn from", least=1)

    def train(
        self, takes: Sequence[EmaRecording], dev: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        return self.base.train(takes[-self.latest :], dev, workspace)

    def refit(
        self, inverter: Inverter, takes: Sequence[EmaRecording], workspace: Workspace
    ) -> Inverter:
        return self.base.refit(inverter, takes[-self.latest :], workspace)
