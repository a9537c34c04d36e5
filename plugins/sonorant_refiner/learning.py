"""Teaches a model's refiner from corrected TextGrids, and measures the gain by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sonorant.asr.model import Model
from sonorant.asr.recordings import noting
from sonorant.asr.results import Result
from sonorant.data import Array
from sonorant.data.corpus import Faults
from sonorant.interfaces.adaptation import BoundaryErrors, Corrections
from sonorant.interfaces.refinement import AlignedSpeech, TrainedRefiner
from sonorant.runtime.workspace import Workspace
from sonorant_refiner.corrections import (
    Annotated,
    AnnotationFinder,
    corrected_edges,
    likest,
    read_alignment_tiers,
    speakers_tiers,
)
from sonorant_refiner.pieces import Segmentation, refined, with_mended_pauses
from sonorant_refiner.rejoining import whole_alignments

FEWEST_CORRECTIONS = 20
_FOLDS = 4
_MOST_SECONDS = 3600.0  # of corrected speech that is held in memory


def learn_corrections(
    model: Model, alignments: Sequence[Result], data: Path, workspace: Workspace, faults: Faults
) -> Corrections:
    if (refiner := model.refiner) is None:
        return Corrections(0)
    annotated = list(_annotated(model, refiner, alignments, data, faults))
    wholes = whole_alignments(model, alignments, data, workspace)
    annotated = likest(annotated, list(_annotated(model, refiner, wholes, data, Faults())))
    edges = corrected_edges(annotated, model.recogniser.lexicon.phones)
    examples, targets = _examples(model, annotated, edges)
    count = sum(int(np.isfinite(times).sum()) for times in targets)
    if count < FEWEST_CORRECTIONS:
        return Corrections(count)
    before = _summary(_errors(refiner, examples, targets))
    after = _summary(_held_out_errors(refiner, examples, targets, workspace))
    if after.mean_ms >= before.mean_ms:
        return Corrections(count, before, after)
    return Corrections(count, before, after, refiner.corrected(examples, targets, workspace))


def _annotated(
    model: Model, refiner: TrainedRefiner, alignments: Sequence[Result], data: Path, faults: Faults
) -> Iterator[Annotated]:
    """Yield the utterances that have tiers of words or phones, a speaker at a time."""
    finder, read = AnnotationFinder(data), cache(read_alignment_tiers)
    for utterance, transcript in sorted(alignments, key=lambda pair: (pair[0].voice, pair[0].id)):
        if utterance.kind == "matrix" or not transcript.words:
            continue
        tiers = []
        with noting(faults, utterance):
            if path := finder.path_of(utterance):
                tiers = speakers_tiers(read(path, Path(utterance.audio)), utterance)
        if tiers:
            samples, rate = model.front_end.samples_of(utterance), model.front_end.rate
            unrefined = with_mended_pauses(transcript, samples, rate)
            yield Annotated(
                utterance, tiers, unrefined, refined(refiner, transcript, samples, rate)
            )


def _examples(
    model: Model, annotated: Sequence[Annotated], edges: Sequence[Array]
) -> tuple[list[AlignedSpeech], list[Array]]:
    """Return the pieces of speech that have corrections, and the corrected edges of each."""
    examples, targets, seconds = [], [], 0.0
    for each, corrected in zip(annotated, edges, strict=True):
        if seconds > _MOST_SECONDS or np.isnan(corrected).all():
            continue
        samples = model.front_end.samples_of(each.utterance)
        segmentation = Segmentation.of(each.unrefined)
        for span in segmentation.spans():
            if np.isfinite(inner := corrected[span][1:-1]).any():
                start, speech = segmentation.piece(span, samples, model.front_end.rate)
                examples.append(speech)
                targets.append(np.pad(inner - start, 1, constant_values=np.nan))
                seconds += speech.edges[-1]
    return examples, targets


def _held_out_errors(
    refiner: TrainedRefiner,
    examples: Sequence[AlignedSpeech],
    targets: Sequence[Array],
    workspace: Workspace,
) -> Array:
    """Return each correction's error under a refiner that learnt only from the other folds.

    A fold is a run of consecutive corrections, so it shares few words or speakers with the rest.
    """
    times = np.concatenate(targets)
    is_known = np.isfinite(times)
    folds = _FOLDS * (is_known.cumsum() - 1) // is_known.sum()
    cuts = np.cumsum([len(edges) for edges in targets])[:-1]

    def errors(fold: int) -> Array:
        training = np.split(np.where(folds != fold, times, np.nan), cuts)
        held_out = np.split(np.where(folds == fold, times, np.nan), cuts)
        return _errors(refiner.corrected(examples, training, workspace), examples, held_out)

    return np.concatenate([errors(fold) for fold in range(_FOLDS)])


def _errors(
    refiner: TrainedRefiner, examples: Sequence[AlignedSpeech], targets: Sequence[Array]
) -> Array:
    """Return the distance in ms of each known target from where the refiner puts it."""
    distances = [
        np.abs(refiner.refine(speech) - times)[is_known]
        for speech, times in zip(examples, targets, strict=True)
        if (is_known := np.isfinite(times)).any()
    ]
    return 1000 * np.concatenate(distances)


def _summary(errors: Array) -> BoundaryErrors:
    within_10_ms, within_20_ms = (100 * float(np.mean(errors <= ms)) for ms in (10, 20))
    return BoundaryErrors(within_10_ms, within_20_ms, float(errors.mean()))
