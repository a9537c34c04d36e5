"""Checks of the plugins that map speech to tracks."""

from dataclasses import replace
from typing import Any

import numpy as np

from sonorant.data.track import Track
from sonorant.interfaces.inversion import Estimate, Examples
from sonorant.testing.harness import Cases, Probe, require, require_array
from sonorant.testing.miniature import tone_takes


def _regressor(plugin: Any, probe: Probe) -> None:
    inputs = 1.4 * np.sin(np.arange(600)[:, None] * [0.05, 0.083, 0.031]).astype(np.float32)
    truth = inputs[:, :2] / 4
    targets = np.where(np.arange(600)[:, None] % 50 == [0, 1], np.nan, truth)
    examples = Examples(inputs, targets, np.gradient(targets, axis=0))
    cases: Cases = {"frames": (inputs,), "one frame": (inputs[:1],)}

    def fit() -> Any:
        return probe.once(plugin, "fit", "targets with NaN gaps", examples, probe.workspace)

    results = probe.trained(fit, "predict", cases)[1]
    for case, estimate in results.items():
        require(isinstance(estimate, Estimate), "Return Estimate(means) from predict.")
        require_array(estimate.means, (len(cases[case][0]), 2), f"The means for {case}")
    learnt = (results["frames"].means - truth).std() < 0.7 * truth.std()
    require(learnt, "It did not learn a linear map. Keep the targets' scale and column order.")


def _smoother(plugin: Any, probe: Probe) -> None:
    tracks = [recording.track for recording in tone_takes(4)]
    random = np.random.default_rng(0)
    noisy = [replace(t, values=t.values + random.normal(size=t.values.shape)) for t in tracks]
    measured = [np.where(track.values > 4.9, np.nan, track.values) for track in tracks]
    cases: Cases = {
        "a track": (noisy[0],),
        "one frame": (replace(noisy[0], values=noisy[0].values[:1]),),
    }
    data = "measurements with NaN gaps", noisy, measured
    smoother, results = probe.trained(lambda: probe.once(plugin, "fit", *data), "apply", cases)
    for case, track in results.items():
        require(isinstance(track, Track), "Return replace(track, values=values) from apply.")
        require_array(track.values, cases[case][0].values.shape, f"The values for {case}")
    probe.once(smoother, "setting", "channel 0", 0)


def _inversion(plugin: Any, probe: Probe) -> None:
    test, *recordings = tone_takes()
    sound = test.samples
    data = (recordings[2:], recordings[:2], probe.workspace)
    cases: Cases = {
        "speech": (sound,),
        "digital silence": (0 * sound,),
        "one frame": (sound[:400],),
    }
    inverter, results = probe.trained(
        lambda: probe.once(plugin, "train", "tones", *data), "invert", cases
    )
    for case, track in results.items():
        require(isinstance(track, Track), "Return a Track from invert.")
        require_array(track.values, (None, 2), f"The values for {case}")
    refitted = probe.once(plugin, "refit", "its own model", inverter, recordings, probe.workspace)
    unsmoothed = probe.once(refitted, "unsmoothed", "speech", sound)
    smoothed = probe.once(refitted.smoother, "apply", "its track", unsmoothed)
    pairs = zip(smoothed.at(test.track.times, None).T, test.track.values.T, strict=True)
    follows = all(np.ptp(guess) and np.corrcoef(guess, truth)[0, 1] > 0.5 for guess, truth in pairs)
    require(follows, "Its tracks do not follow clear tones. Check their rate and start.")


CHECKS = {"regressor": _regressor, "smoother": _smoother, "inversion": _inversion}
