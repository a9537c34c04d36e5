"""The search for each channel's cut-off, against trying every one."""

import numpy as np
import pytest

from sonorant.data.track import Track
from sonorant.options import configured
from sonorant_ema.filters import low_passed
from sonorant_ema.smoothing import LowPass


def noisy_tracks(seed):
    """Four channels that move ever faster, and noisy estimates of them. The last is all gap."""
    random, names = np.random.default_rng(seed), tuple("abcde")
    white = Track(random.normal(size=(1500, 5)), names, 200)
    speeds = 1, 2, 4, 8, 8
    truth = np.column_stack([low_passed(white, hz).values[:, n] for n, hz in enumerate(speeds)])
    estimate = truth + 0.5 * random.normal(size=truth.shape)
    truth[:, 4] = truth[100:130, 1] = np.nan
    return [Track(part, names, 200) for part in np.split(estimate, [600])], np.split(truth, [600])


def best_of(cut_offs, predicted, measured):
    smooth = (np.vstack([low_passed(t, hz).values for t in predicted]) for hz in cut_offs)
    errors = [np.nansum((values - np.vstack(measured)) ** 2, axis=0) for values in smooth]
    return cut_offs[np.argmin(errors, axis=0)]


@pytest.mark.parametrize("seed", range(2))
def test_the_papers_cut_offs_are_the_best_of_all_tenths_of_a_hertz(seed):
    data = noisy_tracks(seed)
    chosen = configured("inversion", "paper").smoother.fit(*data).hz
    np.testing.assert_array_equal(chosen, best_of(np.arange(400, 14, -1) / 10, *data))
    assert len(set(chosen)) == 5 and chosen[-1] == 40


def test_best_keeps_its_sixteen_cut_offs():
    data = noisy_tracks(0)
    chosen = configured("inversion", "best").smoother.fit(*data).hz
    np.testing.assert_array_equal(chosen, best_of(np.geomspace(40, 1.5, 16), *data))


@pytest.mark.parametrize("range_hz", [(3.01, 3.05), (4.0, 4.0), (3.0, 2.0), (1.0, 1e9), (150, 300)])
@pytest.mark.parametrize("count", [1, 16])
def test_cut_offs_stay_in_any_range(range_hz, count):
    chosen = LowPass(range_hz, count, step_hz=2.0).fit(*noisy_tracks(0)).hz
    assert ((min(range_hz) <= chosen) & (chosen <= max(range_hz))).all()
