"""The work of `sonorant features`."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.asr.fitting import learns
from sonorant.asr.front_end import FrontEnd, require_frames
from sonorant.asr.rates import at_rate, chosen_rate
from sonorant.asr.recordings import noting, open_recordings
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Features
from sonorant.formats import audio
from sonorant.formats.folder import Reading, input_files, read_data
from sonorant.formats.htk.features import ParameterKind
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.commands import FeatureRequest
from sonorant.interfaces.features import BatchExtractor, FeatureExtractor, HasFrameShift, HasHtkKind
from sonorant.options import apply_settings, part, refuse_unknown
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace
from sonorant_features.feature_files import write_data_directory, write_htk_files
from sonorant_features.hcopy import HtkFiles, hcopy_front_end

log = logging.getLogger("sonorant")
_USUAL_START = 0.0125  # seconds; the centre of a first window of 25 ms
_USUAL_SHIFT_MS = 10.0
_GROUP = 16  # most utterances in one task
_BATCH_SECONDS = 75.0  # of audio in one task, for an extractor that takes many utterances at once


@dataclass(frozen=True)
class _Extraction:
    features: FeatureExtractor = part("features", "mfcc", "the front end")


def write_features(
    data: Path, reading: Reading, out: Path, request: FeatureRequest, jobs: int | None
) -> Faults:
    extractor, files = _front_end(request)
    faults = Faults()
    is_headerless = bool(files and files.headerless)
    if is_headerless:
        reading = replace(reading, suffixes={".raw", ".pcm", ".wav"})
    utterances = read_data(data, request.format == "kaldi", faults, reading)
    if files and files.stereomode != "ANY":
        utterances = [replace(u, channel=int(files.stereomode == "RIGHT")) for u in utterances]
    usable, rates, seconds = utterances, list[int](), dict[str, float]()
    if not is_headerless and utterances[0].kind != "matrix":
        recordings = open_recordings(utterances, faults, math.inf)
        usable, rates = list(recordings.utterances), list(recordings.rates.values())
        seconds = recordings.seconds
    rate = _one_rate(rates, request.rate)
    in_batches = isinstance(extractor, BatchExtractor) and bool(rates) and not files

    def extract(group: list[Utterance]) -> list[tuple[str, Features]]:
        if in_batches:
            front_end = FrontEnd(extractor, rate or rates[0])
            return [(u.id, features) for u, features in front_end.of_each(group, faults)]
        done = []
        for utterance in group:
            with noting(faults, utterance):
                done.append((utterance.id, _extract(extractor, utterance, files, rate)))
        return done

    if learns(extractor):  # Any download happens now, since it has a progress bar of its own.
        extractor.extract(np.zeros(0, np.float32), 16000)
    with (
        output_folder(out, inputs=input_files(data, utterances)) as output,
        Workspace(jobs=jobs) as workspace,
        workspace.timed("features"),
    ):
        jobs = workspace.executor.jobs
        groups = _batches(usable, seconds) if in_batches else _groups(usable, jobs)
        results = (pair for done in workspace.map(extract, groups) for pair in done)
        if request.format == "htk":
            write_htk_files(output, utterances, results, _parameter_kind(extractor, files))
        else:
            write_data_directory(output, usable, results)
    return faults


def _groups(utterances: list[Utterance], jobs: int) -> list[list[Utterance]]:
    size = min(_GROUP, len(utterances) // (_GROUP * jobs) + 1)
    return [utterances[n : n + size] for n in range(0, len(utterances), size)]


def _batches(utterances: list[Utterance], seconds: dict[str, float]) -> list[list[Utterance]]:
    """Group the utterances, in their order, into about `_BATCH_SECONDS` each."""
    batches: dict[float, list[Utterance]] = {}
    elapsed = 0.0
    for utterance in utterances:
        batches.setdefault(elapsed // _BATCH_SECONDS, []).append(utterance)
        elapsed += seconds[utterance.id]
    return list(batches.values())


def _front_end(request: FeatureRequest) -> tuple[FeatureExtractor, HtkFiles | None]:
    """Return the extractor with the user's settings, and what any HCopy file says of files."""
    if request.htk_config:
        extractor, files = hcopy_front_end(request.htk_config)
    else:
        extractor, files = registry.create("features", request.preset), None
    chosen = apply_settings(_Extraction(extractor), request.settings)
    refuse_unknown(request.settings, [chosen])
    return chosen.features, files


def _parameter_kind(extractor: FeatureExtractor, files: HtkFiles | None) -> ParameterKind:
    target = extractor.targetkind if isinstance(extractor, HasHtkKind) else "USER"
    return files.stored_kind(target) if files else ParameterKind.parse(target)


def _one_rate(rates: Sequence[int], requested: int | None) -> int | None:
    """Return the rate to bring all audio to, or None if it has one rate already."""
    if requested is None and len(set(rates)) <= 1:
        return None
    rate = chosen_rate(rates, requested)
    if requested is None:
        log.warning(
            "The recordings have several sample rates, so all are analysed at %d Hz. "
            "--rate chooses another.",
            rate,
        )
    return rate


def _extract(
    extractor: FeatureExtractor, utterance: Utterance, files: HtkFiles | None, rate: int | None
) -> Features:
    if utterance.kind == "matrix":
        frames = read_matrix(utterance.audio)
        shift_ms = extractor.shift_ms if isinstance(extractor, HasFrameShift) else _USUAL_SHIFT_MS
        return Features(frames, shift_ms / 1000, _USUAL_START)
    samples, file_rate = audio.read_audio(utterance, files.headerless if files else None, rate)
    rate = rate or file_rate
    if files:
        files.check_rate(rate, utterance.audio)
    samples = at_rate(samples, file_rate, rate, utterance.audio)
    return require_frames(extractor.extract(samples, rate), utterance.place)
