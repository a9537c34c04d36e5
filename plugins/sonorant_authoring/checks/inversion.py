"""Checks of the plugins that map speech to tracks."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data.track import Track
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant_authoring.checks.harness import Cases, Harness, require, require_array
from sonorant_authoring.miniature import tone_takes


def _regressor(plugin: Any, harness: Harness) -> None:
    inputs = 1.4 * np.sin(np.arange(600)[:, None] * [0.05, 0.083, 0.031]).astype(np.float32)
    truth = inputs[:, :2] / 4
    targets = np.where(np.arange(600)[:, None] % 50 == [0, 1], np.nan, truth)
    examples = Examples(inputs, targets, np.gradient(targets, axis=0))
    cases: Cases = {"frames": (inputs,), "one frame": (inputs[:1],)}

    def fit() -> Any:
        return harness.once(plugin, "fit", "targets with NaN gaps", examples, harness.workspace)

    results = harness.trained(fit, "predict", cases)[1]
    for case, estimate in results.items():
        require(isinstance(estimate, Estimate), "Return Estimate(means) from predict.")
        require_array(estimate.means, (len(cases[case][0]), 2), f"The means for {case}")
    learnt = (results["frames"].means - truth).std() < 0.7 * truth.std()
    require(learnt, "It did not learn a linear map. Keep the targets' scale and column order.")


def _smoother(plugin: Any, harness: Harness) -> None:
    tracks = [recording.track for recording in tone_takes(4)]
    random = np.random.default_rng(0)
    noisy = [replace(t, values=t.values + random.normal(size=t.values.shape)) for t in tracks]
    measured = [np.where(track.values > 4.9, np.nan, track.values) for track in tracks]
    cases: Cases = {
        "a track": (noisy[0],),
        "one frame": (replace(noisy[0], values=noisy[0].values[:1]),),
    }
    data = "measurements with NaN gaps", noisy, measured
    smoother, results = harness.trained(lambda: harness.once(plugin, "fit", *data), "apply", cases)
    for case, track in results.items():
        require(isinstance(track, Track), "Return replace(track, values=values) from apply.")
        require_array(track.values, cases[case][0].values.shape, f"The values for {case}")
    harness.once(smoother, "setting", "channel 0", 0)


def _inversion(plugin: Any, harness: Harness) -> None:
    test, *recordings = tone_takes()
    sound = test.samples
    data = (recordings[2:], recordings[:2], harness.workspace)
    cases: Cases = {
        "speech": (sound,),
        "digital silence": (0 * sound,),
        "one frame": (sound[:400],),
    }
    inverter, results = harness.trained(
        lambda: harness.once(plugin, "train", "tones", *data), "invert", cases
    )
    for case, track in results.items():
        require(isinstance(track, Track), "Return a Track from invert.")
        require_array(track.values, (None, 2), f"The values for {case}")
    refitted = harness.once(
        plugin, "refit", "its own model", inverter, recordings, harness.workspace
    )
    unsmoothed = harness.once(refitted, "unsmoothed", "speech", sound)
    smoothed = harness.once(refitted.smoother, "apply", "its track", unsmoothed)
    pairs = zip(smoothed.at(test.track.times, None).T, test.track.values.T, strict=True)
    follows = all(np.ptp(guess) and np.corrcoef(guess, truth)[0, 1] > 0.5 for guess, truth in pairs)
    require(follows, "Its tracks do not follow clear tones. Check their rate and start.")


CHECKS = {"regressor": _regressor, "smoother": _smoother, "inversion": _inversion}
