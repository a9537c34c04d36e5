"""Fits a front end that learns, by showing it speech together with what is to be found in it."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from sonorant import registry
from sonorant.data.phones import WORD_POSITIONS
from sonorant.data.track import EmaRecording
from sonorant.data.transcript import Transcript
from sonorant.formats import audio
from sonorant.interfaces.features import FeatureExtractor, LabelledExample
from sonorant.options import plugin_name
from sonorant.runtime.workspace import Workspace

if TYPE_CHECKING:
    from sonorant.asr.training import TrainingData

MOST_SECONDS = 1800.0  # of speech in the lessons
_HELD_OUT = 4  # one speaker or take in this many
_SPACING = 0.02  # seconds between targets


def learns(extractor: object) -> bool:
    return hasattr(extractor, "fitted")


def noted_features(systems: Iterable[Any]) -> str:
    """Return what a report adds to its label, so that such results are not taken for plain ones."""
    names = {plugin_name(s.features) for s in systems if learns(getattr(s, "features", None))}
    return "".join(f", with {name} features" for name in sorted(names))


def fitted_to_phones(
    extractor: FeatureExtractor, data: "TrainingData", workspace: Workspace
) -> FeatureExtractor:
    """The targets are the HMM steps that cepstral monophones find in the training part."""
    return _fitted(extractor, lambda: list(_phone_lessons(data, workspace)), workspace)


def fitted_to_tracks(
    extractor: FeatureExtractor, takes: Sequence[EmaRecording], workspace: Workspace
) -> FeatureExtractor:
    def lesson(take: EmaRecording, held_out: bool) -> LabelledExample:
        times = np.arange(_SPACING / 2, take.seconds, _SPACING)
        return LabelledExample(take.samples, take.rate, times, take.track.at(times), held_out)

    def lessons() -> list[LabelledExample]:
        order = _sample([take.seconds for take in takes])
        return [lesson(takes[n], place % _HELD_OUT == 1) for place, n in enumerate(order)]

    return _fitted(extractor, lessons, workspace)


def _fitted(
    extractor: Any, lessons: Callable[[], list[LabelledExample]], workspace: Workspace
) -> FeatureExtractor:
    if not learns(extractor):
        return extractor
    # This fails before any work if a file is missing, and tells the cache if one has changed.
    mark = extractor.extract(np.arange(800, dtype=np.float32), 8000).frames
    given = lessons()
    with workspace.timed("fit features"):
        return workspace.cached(
            (extractor, mark, given), lambda: extractor.fitted(given, workspace)
        )


def _sample(seconds: Sequence[float]) -> list[int]:
    """Return the numbers of some recordings, in random order."""
    order = random.Random(0).sample(range(len(seconds)), len(seconds))
    before = accumulate((seconds[n] for n in order), initial=0.0)
    return [n for n, total in zip(order, before, strict=False) if total < MOST_SECONDS]


def _phone_lessons(data: "TrainingData", workspace: Workspace) -> Iterator[LabelledExample]:
    guide, whole = registry.create("system", "mono"), data.train
    chosen = [whole.utterances[n] for n in _sample([whole.seconds[u.id] for u in whole.utterances])]
    few = replace(data.held_out, utterances=data.held_out.utterances[:10])
    train, found = replace(whole, utterances=chosen), dict[str, Transcript | None]()
    own = replace(data, train=train, held_out=few, reusable=False, lm=None, text=(), heard={})
    recogniser, batches = guide.train(own, workspace), own.batches(workspace, guide.features)
    for batch, paths in zip(batches, workspace.map(recogniser.align, batches), strict=True):
        found |= {u.id: path for u, path in zip(batch.utterances, paths, strict=True)}
    voices = list(dict.fromkeys(utterance.speaker for utterance in chosen))
    numbers = {voice: n for n, voice in enumerate(voices)} if len(voices) >= _HELD_OUT else {}
    start = guide.features.extract(np.zeros(0, np.float32), data.rate).start
    for place, utterance in enumerate(chosen):
        if (said := found.get(utterance.id)) and said.steps is not None:
            rows = np.arange(0, len(said.steps), round(_SPACING / said.shift))
            held_out = numbers.get(utterance.speaker, place) % _HELD_OUT == 1
            sound = audio.read_audio(utterance, rate=data.rate)
            labels, starts, ends = said.phone_segments.T
            targets = np.column_stack(
                [np.repeat(labels // WORD_POSITIONS, ends - starts), said.steps[:, 1]]
            )
            yield LabelledExample(*sound, start + said.shift * rows, targets[rows], held_out)
