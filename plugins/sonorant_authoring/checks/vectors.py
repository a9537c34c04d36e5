"""Checks of the plugins that describe and classify segments."""

from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant_authoring.checks.acoustics import tone_training
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.miniature import tone_batch

_COUNT = 4  # Of these classes, number 2 has no examples, as can happen to a rare phone.


def _clusters(seed: int) -> tuple[Array, Array]:
    """Return vectors whose value at their class stands out, and classes that include -1."""
    classes = np.resize([0, 1, 3, -1], 200)
    noise = np.random.default_rng(seed).normal(0, 0.5, (len(classes), _COUNT))
    return (4 * (classes[:, None] == np.arange(_COUNT)) + noise).astype(np.float32), classes


def _segments(plugin: Any, harness: Harness) -> None:
    model = tone_training(harness).previous
    frames = tone_batch("e", 1).frames
    cases: Cases = {
        "segments": (frames, np.array([[0, 9], [5, 7], [20, len(frames)]]), model),
        "one frame": (frames[:1], np.array([[0, 1]]), model),
    }
    results = harness.results(plugin, "describe", cases)
    for case, vectors in results.items():
        shape = len(cases[case][1]), np.shape(results["segments"])[-1]
        require_array(vectors, shape, f"The vectors for {case}", np.float32)


def _classifier(plugin: Any, harness: Harness) -> None:
    data = *_clusters(0), _COUNT, harness.workspace
    vectors, classes = _clusters(1)
    cases: Cases = {"vectors": (vectors,), "one vector": (vectors[:1],)}
    results = harness.trained(
        lambda: harness.once(plugin, "fit", "classes -1, 0, 1 and 3", *data), "scores", cases
    )[1]
    for case, scores in results.items():
        require_array(scores, (len(cases[case][0]), _COUNT), f"The scores for {case}")
    correct = results["vectors"].argmax(axis=1)[classes >= 0] == classes[classes >= 0]
    require(
        correct.mean() > 0.9, "Clear classes score wrongly. Column c must be highest for class c."
    )


def _calibrator(plugin: Any, harness: Harness) -> None:
    scores, classes = _clusters(0)
    has_flag = isinstance(getattr(plugin, "needs_held_out", None), bool)
    require(has_flag, "Add `needs_held_out: ClassVar[bool]`.")
    cases: Cases = {
        "scores": (scores - 2,),
        "one row": (scores[:1],),
        "huge scores": (100 * scores,),
    }
    data = scores - 2, classes
    results = harness.trained(
        lambda: harness.once(plugin, "fit", "scores", *data), "log_posteriors", cases
    )[1]
    for case, logs in results.items():
        require_array(logs, cases[case][0].shape, f"The log posteriors for {case}")
        require((logs <= 1e-5).all(), "A log posterior is above 0. Return logarithms.")


CHECKS = {"segments": _segments, "classifier": _classifier, "calibrator": _calibrator}
