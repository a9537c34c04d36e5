"""Fits a front end that learns, on a sample of speech that is labelled with phones or tracks."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import FrontEnd, extract_batches
from sonorant.data.corpus import Utterance
from sonorant.data.phones import WORD_POSITIONS
from sonorant.data.track import EmaRecording
from sonorant.data.training import TrainingData
from sonorant.data.transcript import Transcript
from sonorant.formats import audio
from sonorant.interfaces.features import (
    FeatureExtractor,
    HasTaskDefaults,
    LabelledExample,
    LearningExtractor,
    Task,
)
from sonorant.interfaces.systems import System
from sonorant.runtime.workspace import Workspace

T = TypeVar("T")

MOST_SECONDS = 1800.0  # of speech in the labelled examples
_HELD_OUT = 4  # One speaker or recording in this many is held out.
_SPACING = 0.02  # seconds between targets


def learns(extractor: object) -> bool:
    return isinstance(extractor, LearningExtractor)


def first_seconds(items: Sequence[T], seconds_of: Callable[[T], float], limit: float) -> list[T]:
    """Return the fewest leading items that last `limit` seconds together, or else all of them."""
    starts = accumulate(map(seconds_of, items), initial=0.0)
    return [item for item, start in zip(items, starts, strict=False) if start < limit]


def fitted_to_phones(
    extractor: FeatureExtractor, data: TrainingData, workspace: Workspace
) -> FeatureExtractor:
    """The targets are the HMM states to which cepstral monophones align the training part."""
    return _fitted(
        extractor, "recognition", lambda: list(_phone_examples(data, workspace)), workspace
    )


def fitted_to_tracks(
    extractor: FeatureExtractor, recordings: Sequence[EmaRecording], workspace: Workspace
) -> FeatureExtractor:
    """The targets are the articulograph's tracks."""
    return _fitted(extractor, "inversion", lambda: list(_track_examples(recordings)), workspace)


def _fitted(
    extractor: FeatureExtractor,
    task: Task,
    make_examples: Callable[[], list[LabelledExample]],
    workspace: Workspace,
) -> FeatureExtractor:
    if not isinstance(extractor, LearningExtractor):
        return extractor
    learner = extractor.for_task(task) if isinstance(extractor, HasTaskDefaults) else extractor
    # A trial run fails before any work if weights are missing, and tells the cache if they change.
    fingerprint = learner.extract(np.arange(800, dtype=np.float32), 8000).frames
    examples = make_examples()
    with workspace.timed("fit features"):
        return workspace.cached(
            (learner, fingerprint, examples), lambda: learner.fitted(examples, workspace)
        )


def _sample(items: Sequence[T], seconds_of: Callable[[T], float]) -> list[T]:
    """Return about `MOST_SECONDS` of the items, in random order."""
    return first_seconds(random.Random(0).sample(list(items), len(items)), seconds_of, MOST_SECONDS)


def _track_examples(recordings: Sequence[EmaRecording]) -> Iterator[LabelledExample]:
    for n, recording in enumerate(_sample(recordings, lambda recording: recording.seconds)):
        times = np.arange(_SPACING / 2, recording.seconds, _SPACING)
        targets = recording.track.at(times)
        yield LabelledExample(recording.samples, recording.rate, times, targets, n % _HELD_OUT == 1)


def _phone_examples(data: TrainingData, workspace: Workspace) -> Iterator[LabelledExample]:
    utterances = _sample(data.train.utterances, lambda utterance: data.train.seconds[utterance.id])
    system = registry.create("system", "mono")
    alignments = _monophone_alignments(system, utterances, data, workspace)
    speakers = list(dict.fromkeys(utterance.speaker for utterance in utterances))
    # With too few speakers to spare one, utterances are held out in their place.
    numbers = {name: n for n, name in enumerate(speakers)} if len(speakers) >= _HELD_OUT else {}
    first_frame_time = system.features.extract(np.zeros(0, np.float32), data.rate).start
    for n, utterance in enumerate(utterances):
        alignment = alignments.get(utterance.id)
        if alignment and alignment.steps is not None:
            rows = np.arange(0, len(alignment.steps), round(_SPACING / alignment.shift))
            labels, starts, ends = alignment.phone_segments.T
            phones = np.repeat(labels // WORD_POSITIONS, ends - starts)
            targets = np.column_stack([phones, alignment.steps[:, 1]])[rows]
            samples, rate = audio.read_audio(utterance, rate=data.rate)
            times = first_frame_time + alignment.shift * rows
            held_out = numbers.get(utterance.speaker, n) % _HELD_OUT == 1
            yield LabelledExample(samples, rate, times, targets, held_out)


def _monophone_alignments(
    system: System, utterances: list[Utterance], data: TrainingData, workspace: Workspace
) -> dict[str, Transcript | None]:
    """Train `system` on the utterances alone, and align them."""
    train = replace(data.train, utterances=utterances)
    held_out = replace(data.held_out, utterances=data.held_out.utterances[:10])
    subset = replace(data, train=train, held_out=held_out, reusable=False, lm=None, text=())
    recogniser = system.train(subset, workspace)
    batches = extract_batches(workspace, FrontEnd(system.features, data.rate), train, {})
    alignments: dict[str, Transcript | None] = {}
    for batch, paths in zip(batches, workspace.map(recogniser.align, batches), strict=True):
        alignments |= {u.id: path for u, path in zip(batch.utterances, paths, strict=True)}
    return alignments
