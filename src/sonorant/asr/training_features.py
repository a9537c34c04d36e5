"""The features of training data. Each set is extracted once, however many systems use it."""

from itertools import chain
from typing import NamedTuple

from sonorant import registry
from sonorant.asr.fitting import fitted_to_phones
from sonorant.asr.front_end import FrontEnd, extract_batches, is_given
from sonorant.asr.recordings import require_most
from sonorant.asr.training import TOO_SHORT, fewest_frames
from sonorant.data.corpus import Faults
from sonorant.data.features import Batch
from sonorant.data.training import Recordings, TrainingData
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.features import FeatureExtractor
from sonorant.interfaces.systems import TunedRecogniser
from sonorant.options import apply_settings
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace


class Extracted(NamedTuple):
    """The features of those recordings that could be read, and the faults of the others."""

    batches: DiskList[Batch]
    faults: Faults


def training_front_end(
    data: TrainingData, extractor: FeatureExtractor, workspace: Workspace
) -> FrontEnd:
    """Fit the extractor to the data, if it learns. Without audio, the features are given."""
    if data.has_audio:
        key = "front end", extractor, data.rate, *data.train.utterances
        fitted = workspace.remembered(key, lambda: fitted_to_phones(extractor, data, workspace))
        return FrontEnd(fitted, data.rate)
    given = extractor if is_given(extractor) else registry.create("features", "given")
    width = read_matrix(data.train.utterances[0].audio).shape[1]
    return FrontEnd(apply_settings(given, {"width": width}), data.rate)


def training_features(
    data: TrainingData,
    extractor: FeatureExtractor,
    workspace: Workspace,
    part: Recordings,
    speed: float = 1.0,
) -> Extracted:
    """Return the features of a `part` of the data, played at `speed` times its own."""

    def extract() -> Extracted:
        front_end, faults = training_front_end(data, extractor, workspace), Faults()
        batches = extract_batches(workspace, front_end, part, faults, speed)
        require_most([utterance.id for utterance in part.utterances], faults)
        return Extracted(batches, faults)

    key = "features", extractor, data.rate, speed, *data.train.utterances, None, *part.utterances
    return workspace.remembered(key, extract)


def too_short(batches: DiskList[Batch], recogniser: TunedRecogniser) -> Faults:
    """Return the utterances that training had to skip: those with fewer frames than HMM states."""
    lexicon = recogniser.lexicon
    least = fewest_frames(lexicon, recogniser.topology.sizes)
    return {
        utterance.id: f"{utterance.place} {TOO_SHORT}"
        for utterance, frames in chain.from_iterable(batches)
        if len(frames) < least[lexicon.encode(utterance.words or ())].sum()
    }
