"""Checks of the plugins that make, change and model frames."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import is_given
from sonorant.data.alignment import BatchAlignment
from sonorant.data.features import Batch, Features
from sonorant.interfaces.acoustics import Training, context_of
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.checks.known_aligner import KnownAligner
from sonorant_authoring.miniature import RATE, WORDS, tone_batch, tone_speech


def tone_training(harness: Harness) -> Training:
    """Return aligned batches, with monophones as the model before."""
    start = Training([tone_batch("ab"), tone_batch("cd")], KnownAligner(), harness.workspace)
    model = registry.create("acoustic-model", "monophones", gaussians=40, iterations=6).train(start)
    return replace(start, previous=model, alignments=start.aligner.align(model, start.batches))


def _features(plugin: Any, harness: Harness) -> None:
    speech = tone_speech(WORDS)
    if is_given(plugin):
        return harness.refuses(plugin, "extract", "audio", speech, RATE)
    sounds = {"speech": speech, "digital silence": 0 * speech, "no samples": speech[:0]}
    sounds |= {f"{count} samples": speech[:count] for count in (1, RATE // 40, RATE // 25)}
    cases: Cases = {case: (samples, RATE) for case, samples in sounds.items()}
    results = harness.results(
        plugin, "extract", cases | {"speech at 16 kHz": (speech.repeat(2), 2 * RATE)}
    )
    for case, features in results.items():
        require(
            isinstance(features, Features), "Return Features(frames, shift, start) from extract."
        )
        width = results["speech"].frames.shape[-1] if case in sounds else None
        require_array(features.frames, (None, width), f"`frames` for {case}", np.float32)
    for case in ("speech", "speech at 16 kHz"):
        covered, seconds = len(results[case].frames) * results[case].shift, len(speech) / RATE
        require(
            abs(covered - seconds) < 0.1 and 0 <= results[case].start < 0.1,
            f"Frames × shift is {covered:.2f} for {seconds:.2f} s of {case}. Use seconds.",
        )


def _batches() -> Cases:
    batch = tone_batch()
    single = Batch.join(batch.utterances[:1], [batch.frames[:1]], batch.shift)
    return {
        "a batch": (batch,),
        "one frame": (single,),
        "constant frames": (batch.with_frames(0 * batch.frames),),
    }


def _require_batches(cases: Cases, results: dict[str, Any]) -> None:
    for case, batch in results.items():
        require(isinstance(batch, Batch), "Return batch.with_frames(frames).")
        shape = len(cases[case][0].frames), results["a batch"].frames.shape[-1]
        require_array(batch.frames, shape, f"`frames` for {case}", np.float32)


def _transform(plugin: Any, harness: Harness) -> None:
    cases = _batches()
    _require_batches(cases, harness.results(plugin, "apply", cases))


def _projection(plugin: Any, harness: Harness) -> None:
    training, cases = tone_training(harness), _batches()
    results = harness.trained(
        lambda: harness.once(plugin, "fit", "tones", training), "apply", cases
    )[1]
    _require_batches(cases, results)


def _acoustic_model(plugin: Any, harness: Harness) -> None:
    training, frames = tone_training(harness), tone_batch("e").frames
    states = np.array([0, 7, 8], np.int32)
    cases: Cases = {
        "frames": (frames, states),
        "one frame": (frames[:1], states),
        "one state": (frames, states[1:2]),
    }
    model, results = harness.trained(
        lambda: harness.once(plugin, "train", "tones", training), "log_scores", cases
    )
    for case, scores in results.items():
        require_array(scores, tuple(map(len, cases[case])), f"The scores for {case}", np.float32)
    require(
        np.allclose(results["one state"], results["frames"][:, 1:2], atol=1e-2),
        "A pdf's score depends on which others are asked for. Index the columns by `states`.",
    )
    if (context := context_of(model)) is not None:
        part = model.log_scores(frames[: 20 + context], states)[:20]
        require(
            np.allclose(part, results["frames"][:20], atol=1e-2),
            "Scores look beyond `context`. Raise it.",
        )
    aligned = replace(training, alignments=training.aligner.align(model, training.batches))
    refitted = harness.once(plugin, "refit", "its own model", model, aligned)
    require(
        np.array_equal(refitted.tree.nodes, model.tree.nodes),
        "refit changed the tree. Keep it, since compiled graphs depend on it.",
    )


def _adapter(plugin: Any, harness: Harness) -> None:
    training = tone_training(harness)
    batch, single = training.batches[0], _batches()["one frame"][0]
    unaligned = BatchAlignment.join([None], single.offsets)
    pairs = {"a batch": (batch, training.alignments[0]), "one unaligned frame": (single, unaligned)}
    cases: Cases = {case: (training.previous, *pair, pair[0]) for case, pair in pairs.items()}
    for case, adapted in harness.results(plugin, "adapt", cases).items():
        require(isinstance(adapted, Batch), "Return batch.with_frames(frames) from adapt.")
        require_array(
            adapted.frames, pairs[case][0].frames.shape, f"`frames` for {case}", np.float32
        )
    for case, enough in harness.results(plugin, "has_enough", dict(pairs)).items():
        require_array(enough, (len(pairs[case][0].utterances),), f"has_enough for {case}", bool)


CHECKS = {
    "features": _features,
    "transform": _transform,
    "projection": _projection,
    "acoustic-model": _acoustic_model,
    "adapter": _adapter,
}
