"""What all encoders share: loading their tensors, and running only as far as is wanted."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, ClassVar

import torch

from sonorant.data import Array
from sonorant.runtime.executor import cpu_has_bfloat16

Layers = dict[int, Array]  # the (T, width) outputs of each layer, by its number
_THREADS = torch.get_num_threads()


class _StopForward(Exception):
    """Stops the network after the last layer that is wanted."""


class Network(ABC):
    """Frame t needs `frame_length` samples at `rate` Hz from sample `t * hop`.

    The first frame is centred on sample `first_centre`. Layer 0 is the input of the first
    transformer layer. Long audio is best given in chunks of `chunk_seconds`, and their margins.
    """

    chunk_seconds: ClassVar[float]
    rate: int
    hop: int
    frame_length: int
    first_centre: float
    width: int
    depth: int
    label_count = 0  # of the CTC head, if there is one

    def __init__(self, may_round: bool) -> None:
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        self._rounds = may_round and self._device == "cpu" and cpu_has_bfloat16()
        self._local = threading.local()

    @abstractmethod
    def windows(self, lengths: Sequence[int]) -> list[list[int]]:
        """Group the indices of waveforms of these lengths in samples, for one run of each group."""

    @abstractmethod
    def hidden(self, waveforms: Sequence[Array], layers: Collection[int]) -> list[Layers]:
        """Run one window. Each waveform has at least one frame of samples within ±1."""

    def _watch(self, layers: Sequence[torch.nn.Module]) -> None:
        """Let hooks collect the outputs of the transformer layers, separately for each thread."""
        self.depth = len(layers)
        layers[0].register_forward_pre_hook(lambda _, inputs: self._collect(0, None, None, inputs))
        for number, layer in enumerate(layers, 1):
            layer.register_forward_hook(partial(self._collect, number))

    @contextmanager
    def _collecting(self, layers: Collection[int]) -> Iterator[Layers]:
        """Yield where the outputs will go. The block ends as soon as they are all there."""
        self._local.wanted, self._local.outputs = layers, {}
        with torch.inference_mode(), _one_thread(), suppress(_StopForward):
            yield self._local.outputs
        del self._local.outputs

    def _collect(self, number: int, layer: Any, inputs: Any, outputs: Any) -> None:
        if number in self._local.wanted:
            states = outputs[0] if isinstance(outputs, tuple) else outputs
            self._local.outputs[number] = states[0].cpu().numpy().copy()
        if number == max(self._local.wanted):
            raise _StopForward


def filled_model(
    model_class: Any, config: Any, tensors: Mapping[str, Any], unused: Collection[str] = ()
) -> Any:
    """Build a model from tensors only. transformers would fill any gaps with random numbers."""
    with torch.device("meta"):
        model = model_class(config).eval()
    if missing := {*model.load_state_dict(tensors, False, assign=True)[0]}.difference(unused):
        raise ValueError(f"it lacks {min(missing)}")
    return model


@contextmanager
def _one_thread() -> Iterator[None]:
    """One window for each core is faster than all cores on one, and is reproducible."""
    torch.get_num_threads()  # A thread's first call copies another's setting, so it comes first.
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(_THREADS)
