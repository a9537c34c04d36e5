"""The feature plugin, before and after it has been fitted to training data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.interfaces.features import LabelledExample, Task
from sonorant.options import Settings, option
from sonorant.runtime.workspace import Workspace
from sonorant_pretrained.encoder import frames_at, hidden_layers, network_of
from sonorant_pretrained.weights import Weights, weights_of

_WINDOW = 0.025  # seconds, as for MFCCs, so that the frames of both have the same times
_MULTILINGUAL, _ENGLISH = "openai/whisper-small", "facebook/wav2vec2-base-960h"


@dataclass(frozen=True)
class Pretrained:
    """Hidden layers of Whisper, wav2vec 2.0, XLS-R, HuBERT or WavLM, which training projects."""

    model: str | None = option(
        None,
        f"a Hugging Face name, or a folder; auto is {_MULTILINGUAL} to train a recogniser, "
        f"and else {_ENGLISH}",
    )
    revision: str | None = option(None, "its branch, tag or commit on the hub")
    layers: tuple[int, ...] | None = option(
        None, "auto lets training choose, and else is two thirds of the way up", least=0
    )
    size: int | None = option(
        None, "of the projection that training makes; auto lets it choose", least=1, most=4096
    )
    shift_ms: float = option(10.0, "time between frames, which are interpolated", least=1, most=100)
    bfloat16: bool | None = option(
        None, "faster on a CPU that has it, but less exact; auto is true except for inversion"
    )

    # Gaussians on these features are far sharper than on cepstra, so they need higher variance
    # floors and wider beams. Copies of the speech are off, since each would be encoded again.
    suggests: ClassVar[Settings] = {
        **{f"{stage}.variance_floor": 0.5 for stage in ("mono", "tri", "lda", "sat")},
        **{"decoder.beam": 48, "decoder.align_beam": 100, "rough.beam": 36},
        **{"first_lm_weight": 30, "speeds": (), "noisy_speeds": ()},
    }

    @cached_property
    def weights(self) -> Weights:
        """Without a task, auto is the English model, whose layers users' programs rely on."""
        return weights_of(self.model or _ENGLISH, self.revision, self.bfloat16 is not False)

    def for_task(self, task: Task) -> "Pretrained":
        """Settle the options that are auto. A revision alone is one of the English model's."""
        if task == "inversion":
            return replace(self, bfloat16=bool(self.bfloat16))
        return self if self.model or self.revision else replace(self, model=_MULTILINGUAL)

    def extract(self, samples: Array, rate: int) -> Features:
        return self.extract_each([samples], rate)[0]

    def extract_each(self, sounds: Sequence[Array], rate: int) -> list[Features]:
        """Return the layers as they are, without a projection."""
        layers = self.layers or (math.ceil(2 * network_of(self.weights).depth / 3),)
        return _extracted(self.weights, layers, np.asarray, self.shift_ms, sounds, rate)

    def fitted(self, examples: Sequence[LabelledExample], workspace: Workspace) -> "Projected":
        from sonorant_pretrained.choosing import projection

        layers, mean, matrix = projection(self.weights, self.layers, self.size, examples, workspace)
        return Projected(self.weights, layers, mean, matrix, self.shift_ms)


@dataclass(frozen=True, eq=False)
class Projected:
    """The `layers` side by side, less their (D,) `mean` and times a (D, size) `matrix`."""

    weights: Weights
    layers: tuple[int, ...]
    mean: Array
    matrix: Array
    shift_ms: float

    def extract(self, samples: Array, rate: int) -> Features:
        return self.extract_each([samples], rate)[0]

    def extract_each(self, sounds: Sequence[Array], rate: int) -> list[Features]:
        def projected(outputs: Array) -> Array:
            return (outputs - self.mean) @ self.matrix

        return _extracted(self.weights, self.layers, projected, self.shift_ms, sounds, rate)


def _extracted(
    weights: Weights,
    layers: Sequence[int],
    reduced: Callable[[Array], Array],
    shift_ms: float,
    sounds: Sequence[Array],
    rate: int,
) -> list[Features]:
    shift, start = shift_ms / 1000, _WINDOW / 2
    counts = [math.floor((len(samples) / rate - _WINDOW) / shift + 1e-6) + 1 for samples in sounds]
    # A sound that is too short for one frame would still cost Whisper a whole window.
    audible = [(samples, rate) for samples, count in zip(sounds, counts, strict=True) if count > 0]
    native = iter(hidden_layers(weights, layers, audible, reduced))
    no_frames = reduced(np.zeros((0, len(layers) * network_of(weights).width), np.float32))
    frames_of_each = (
        frames_at(next(native), start + shift * np.arange(count)) if count > 0 else no_frames
        for count in counts
    )
    return [Features(frames, shift, start) for frames in frames_of_each]
