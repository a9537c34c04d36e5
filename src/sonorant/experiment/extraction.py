"""From audio files to batches of features."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Batch, Features
from sonorant.errors import SonorantError
from sonorant.experiment.shelf import Shelf
from sonorant.experiment.workspace import Workspace
from sonorant.formats import audio
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.features import FeatureExtractor
from sonorant.options import plugin_name

BATCH_SECONDS = 300.0  # a speaker with more is normalised and adapted in pieces of about this size
LONGEST_SECONDS = 600.0  # of an utterance to train on; a flat start would lose its way
_USUAL_SHIFT, _USUAL_RATE = 0.01, 16000  # assumed of features until a front end says
_FEWEST_BATCHES = 16  # enough to occupy the threads, whatever their number


@contextmanager
def noting(faults: Faults, utterance: Utterance) -> Iterator[None]:
    """Record bad input as a fault of one utterance, so that it does not cost the others."""
    try:
        yield
    except SonorantError as error:
        faults[utterance.id] = str(error)


def require_most(ids: Sequence[str], faults: Faults) -> None:
    """Raise if over half the utterances failed, since the cause must then be a common one."""
    failed = [key for key in ids if key in faults]
    if len(failed) > len(ids) / 2:
        raise SonorantError(
            f"{len(failed)} of {len(ids)} utterances cannot be used. "
            f"The first is {failed[0]}: {faults[failed[0]]}"
        )


def require_frames(features: Features, name: str) -> Features:
    if not len(features.frames):
        raise SonorantError(f"{name} is shorter than one frame. Remove it.")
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
        return self._sample.frames.shape[1]

    @property
    def shift(self) -> float:
        return self._sample.shift

    @cached_property
    def _sample(self) -> Features:
        given: Any = self.extractor
        if self.takes_matrices:
            return Features(np.zeros((0, given.width)), given.shift_ms / 1000, 0.0)
        return self.extractor.extract(np.zeros(self.rate, np.float32), self.rate)

    def of(self, utterance: Utterance, speed: float = 1.0) -> Features:
        if utterance.kind != "matrix":
            samples, rate = audio.read_audio(utterance, rate=self.rate)
            return self.extract(samples, rate, utterance.audio, speed)
        frames = read_matrix(utterance.audio)
        if frames.shape[1] != self.width:
            raise SonorantError(
                f"{utterance.audio} has {frames.shape[1]} values in a frame, but the model takes "
                f"{self.width}. Make it as the model's own were made."
            )
        return replace(self._sample, frames=frames)

    def extract(self, samples: Array, rate: int, name: str, speed: float = 1.0) -> Features:
        """Return the features of 16-bit-scale samples, played at `speed` times their own."""
        samples = audio.resample(samples, rate, self.rate, name)
        if speed != 1:
            import soxr

            samples = soxr.resample(samples, self.rate * speed, self.rate)
        return require_frames(self.extractor.extract(samples, self.rate), name)


@dataclass(frozen=True)
class Recordings:
    """Utterances whose audio opens, with the seconds and the sample rate of each, by id."""

    utterances: Sequence[Utterance]
    seconds: dict[str, float]
    rates: dict[str, int]

    @classmethod
    def probe(
        cls, utterances: Sequence[Utterance], faults: Faults, longest: float = LONGEST_SECONDS
    ) -> "Recordings":
        seconds, rates = {}, {}
        for utterance in utterances:
            with noting(faults, utterance):
                if utterance.kind == "matrix":
                    duration, rate = len(read_matrix(utterance.audio)) * _USUAL_SHIFT, _USUAL_RATE
                else:
                    duration, rate = audio.probe(utterance)
                if duration > longest:
                    raise SonorantError(
                        f"{utterance.audio} lasts {duration / 60:.0f} minutes, and the limit is "
                        f"{longest / 60:.0f}. Mark its utterances in a TextGrid, or in `segments`."
                    )
                seconds[utterance.id], rates[utterance.id] = duration, rate
        return cls([u for u in utterances if u.id in seconds], seconds, rates)

    def replacing(self, old: Sequence[Utterance], pieces: Collection[Utterance]) -> "Recordings":
        gone = {utterance.id for utterance in old}
        seconds = self.seconds | {piece.id: (piece.end or 0) - piece.start for piece in pieces}
        kept = (utterance for utterance in self.utterances if utterance.id not in gone)
        return replace(self, utterances=[*kept, *pieces], seconds=seconds)

    def groups(self) -> list[list[Utterance]]:
        """Pack speakers into groups of a few minutes, splitting only speakers who have more."""
        total = sum(self.seconds[utterance.id] for utterance in self.utterances)
        target = min(BATCH_SECONDS, total / _FEWEST_BATCHES)
        ordered = sorted(self.utterances, key=lambda u: (u.voice, u.id))
        groups: list[list[Utterance]] = []
        filled = math.inf
        for _, spoken in groupby(ordered, lambda u: u.voice):
            for n, (piece, seconds) in enumerate(self._pieces(list(spoken))):
                if n or filled + seconds / 2 > target:
                    groups.append([])
                    filled = 0
                groups[-1] += piece
                filled += seconds
        return groups

    def _pieces(self, spoken: list[Utterance]) -> list[tuple[list[Utterance], float]]:
        total = sum(self.seconds[utterance.id] for utterance in spoken)
        count = max(1, round(total / BATCH_SECONDS))
        pieces: list[list[Utterance]] = [[] for _ in range(count)]
        elapsed = 0.0
        for utterance in spoken:
            pieces[min(count - 1, int(count * elapsed / (total or 1)))].append(utterance)
            elapsed += self.seconds[utterance.id]
        return [(piece, total / count) for piece in pieces if piece]


def extract_batches(
    workspace: Workspace,
    front_end: FrontEnd,
    recordings: Recordings,
    faults: Faults,
    speed: float = 1.0,
) -> Shelf[Batch]:
    """Return the features of `recordings`, adding unreadable utterances to `faults`."""

    def cached_batch(group: list[Utterance]) -> tuple[Batch, Faults]:
        if any(utterance.kind != "audio" for utterance in group):  # no one file says if it changed
            return extract_batch(front_end, group, speed)
        stats = [Path(utterance.audio).stat() for utterance in group]
        stamps = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stats]
        key = ("features", front_end, group, stamps, speed)
        return workspace.cached(key, lambda: extract_batch(front_end, group, speed))

    def readable() -> Iterator[Batch]:
        for batch, found in workspace.map(cached_batch, recordings.groups()):
            faults.update(found)
            yield from [batch] * bool(batch.utterances)

    with workspace.timed("features"):
        return workspace.keep(readable())


def extract_batch(
    front_end: FrontEnd, group: Sequence[Utterance], speed: float = 1.0
) -> tuple[Batch, Faults]:
    """Return the features of those utterances that can be read, and the faults of the others."""
    faults: Faults = {}
    done: list[tuple[Utterance, Features]] = []
    for utterance in group:
        with noting(faults, utterance):
            done.append((utterance, front_end.of(utterance, speed)))
    # Speech at another speed has other formants, so it counts as another speaker.
    utterances = [u if speed == 1 else replace(u, speaker=f"{u.speaker} {speed}") for u, _ in done]
    shift = done[0][1].shift if done else 0.0
    return Batch.join(utterances, [features.frames for _, features in done], shift), faults
