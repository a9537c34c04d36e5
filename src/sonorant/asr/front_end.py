"""From audio files to batches of features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from sonorant.asr.rates import at_rate
from sonorant.asr.recordings import noting
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch, Features
from sonorant.data.training import Recordings
from sonorant.errors import SonorantError
from sonorant.formats import audio
from sonorant.formats.audio_sources import split_offset
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.features import BatchExtractor, FeatureExtractor
from sonorant.options import plugin_name
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace

T = TypeVar("T")


def require_frames(features: Features, name: str) -> Features:
    if not len(features.frames):
        raise SonorantError(f"{name} is shorter than one frame. Lengthen or remove it.")
    return features


def is_given(extractor: FeatureExtractor) -> bool:
    return plugin_name(extractor) == "given"


@dataclass(frozen=True)
class FrontEnd:
    """A feature extractor, and the sample rate in Hz at which it runs."""

    extractor: FeatureExtractor
    rate: int

    @property
    def takes_matrices(self) -> bool:
        return is_given(self.extractor)

    @property
    def width(self) -> int:
        return self._example.frames.shape[1]

    @property
    def shift(self) -> float:
        return self._example.shift

    @property
    def start(self) -> float:
        """The centre of the first frame, in seconds."""
        return self._example.start

    def samples_of(self, utterance: Utterance) -> Array:
        """Return the (N,) samples of an utterance, at the front end's rate."""
        samples, rate = audio.read_audio(utterance, rate=self.rate)
        return at_rate(samples, rate, self.rate, utterance.place)

    @cached_property
    def _example(self) -> Features:
        extractor: Any = self.extractor
        if self.takes_matrices:
            return Features(
                np.zeros((0, extractor.width)), extractor.shift_ms / 1000, extractor.start_ms / 1000
            )
        # A second of silence could cost such an extractor as much as a whole batch.
        length = 0 if isinstance(extractor, BatchExtractor) else self.rate
        return self.extractor.extract(np.zeros(length, np.float32), self.rate)

    def of(self, utterance: Utterance, speed: float = 1.0) -> Features:
        if utterance.kind != "matrix":
            return self.extract(self.samples_of(utterance), self.rate, utterance.place, speed)
        frames = read_matrix(utterance.audio)
        if frames.shape[1] != self.width:
            raise SonorantError(
                f"{utterance.audio} has {frames.shape[1]} values in a frame, but the model takes "
                f"{self.width}. Make it as the model's own were made."
            )
        return replace(self._example, frames=frames)

    def extract(self, samples: Array, rate: int, name: str, speed: float = 1.0) -> Features:
        """Return the features of 16-bit-scale samples, played at `speed` times the original."""
        samples = self._at_speed(at_rate(samples, rate, self.rate, name), speed)
        return require_frames(self.extractor.extract(samples, self.rate), name)

    def of_each(
        self, group: Sequence[Utterance], faults: Faults, speed: float = 1.0
    ) -> list[tuple[Utterance, Features]]:
        """Return the features of those utterances that can be read. The others go to `faults`."""
        if not isinstance(self.extractor, BatchExtractor) or any(u.kind == "matrix" for u in group):
            return _unless_faulty(group, lambda utterance: self.of(utterance, speed), faults)
        sounds = _unless_faulty(group, lambda u: self._at_speed(self.samples_of(u), speed), faults)
        extracted = self.extractor.extract_each([samples for _, samples in sounds], self.rate)
        features = {u: each for (u, _), each in zip(sounds, extracted, strict=True)}
        return _unless_faulty(features, lambda u: require_frames(features[u], u.place), faults)

    def _at_speed(self, samples: Array, speed: float) -> Array:
        if speed == 1:
            return samples
        import soxr

        return soxr.resample(samples, self.rate * speed, self.rate)


def _unless_faulty(
    utterances: Iterable[Utterance], function: Callable[[Utterance], T], faults: Faults
) -> list[tuple[Utterance, T]]:
    """Pair each utterance with its result, or else add the reason why it has none to `faults`."""
    done = []
    for utterance in utterances:
        with noting(faults, utterance):
            done.append((utterance, function(utterance)))
    return done


def extract_batches(
    workspace: Workspace,
    front_end: FrontEnd,
    recordings: Recordings,
    faults: Faults,
    speed: float = 1.0,
) -> DiskList[Batch]:
    """Return the features of `recordings`, adding unreadable utterances to `faults`."""

    def cached_batch(group: list[Utterance]) -> tuple[Batch, Faults]:
        if any(utterance.kind != "audio" for utterance in group):  # no time stamp shows a change
            return extract_batch(front_end, group, speed)
        stats = [Path(split_offset(utterance.audio)[0]).stat() for utterance in group]
        stamps = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
        key = ("features", front_end, group, stamps, speed)
        return workspace.cached(key, lambda: extract_batch(front_end, group, speed))

    def readable() -> Iterator[Batch]:
        for batch, batch_faults in workspace.map(cached_batch, recordings.groups()):
            faults.update(batch_faults)
            if batch.utterances:
                yield batch

    with workspace.timed("features"):
        return workspace.keep(readable())


def extract_batch(
    front_end: FrontEnd, group: Sequence[Utterance], speed: float = 1.0
) -> tuple[Batch, Faults]:
    """Return the features of those utterances that can be read, and the faults of the others."""
    faults: Faults = {}
    done = front_end.of_each(group, faults, speed)
    # Speech at another speed has other formants, so it counts as another speaker.
    utterances = [u if speed == 1 else replace(u, speaker=f"{u.speaker} {speed}") for u, _ in done]
    shift = done[0][1].shift if done else 0.0
    return Batch.join(utterances, [features.frames for _, features in done], shift), faults
