"""The options of boundary refinement, and the speech that a refiner learns from."""

import random
from dataclasses import dataclass, replace

import numpy as np

from sonorant import registry
from sonorant.asr.channels import Result
from sonorant.asr.front_end import FrontEnd
from sonorant.data.training import Recordings
from sonorant.interfaces.refinement import Refiner, RefinerApplier, TrainedRefiner
from sonorant.options import Settings, apply_settings, option, part, refuse_unknown

SAMPLE_SECONDS = 1200.0  # of speech that a refiner learns from


@dataclass(frozen=True)
class RefinementOptions:
    """What `--set` may change about boundaries, in `train` and `align`."""

    refine: bool = option(True, "move boundaries off the grid of frames, to where sounds change")
    refiner: Refiner = part("refiner", "landmarks", "learns to do that")

    @classmethod
    def split(cls, settings: Settings | None) -> tuple[Settings, Settings]:
        """Return the settings that are these options, and the rest."""
        settings = settings or {}
        keys = {key for key in settings if key.partition(".")[0] in ("refine", "refiner")}
        rest = {key: value for key, value in settings.items() if key not in keys}
        return {key: settings[key] for key in keys}, rest

    @classmethod
    def of(cls, settings: Settings) -> "RefinementOptions":
        options = apply_settings(cls(), settings)
        refuse_unknown(settings, [options])
        return options


def learning_sample(recordings: Recordings) -> Recordings:
    """Return random utterances that have audio, until they last SAMPLE_SECONDS."""
    candidates = [utterance for utterance in recordings.utterances if utterance.kind != "matrix"]
    random.Random(0).shuffle(candidates)
    elapsed = np.cumsum([recordings.seconds[utterance.id] for utterance in candidates])
    return replace(recordings, utterances=candidates[: elapsed.searchsorted(SAMPLE_SECONDS) + 1])


def refined_result(front_end: FrontEnd, refiner: TrainedRefiner | None, result: Result) -> Result:
    utterance, transcript = result
    if refiner is None or utterance.kind == "matrix":
        return result
    refined: RefinerApplier = registry.command("refine")
    return utterance, refined(refiner, transcript, front_end.samples_of(utterance), front_end.rate)
