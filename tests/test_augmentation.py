"""Synthetic noise, rooms and telephones have the properties that were asked for."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from sonorant.data.corpus import Utterance
from sonorant.runtime.workspace import Workspace
from sonorant_features.augmentation import (
    Augmentation,
    Condition,
    coloured_noise,
    impulse_response,
)

RATE = 16000
NOISE = 3000 * np.random.default_rng(1).standard_normal(2 * RATE).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.sum(np.square(samples, dtype=float)))


@pytest.mark.parametrize("colour", [0, 1, 2])
def test_the_spectrum_of_noise_has_its_colour_as_slope(colour):
    noise = coloured_noise(5 * RATE + 1, colour, RATE, np.random.default_rng(0))
    hertz, power = signal.welch(noise, RATE, nperseg=1024)
    slope = np.polyfit(np.log(hertz[10:-1]), np.log(power[10:-1]), 1)[0]
    assert len(noise) == 5 * RATE + 1
    assert slope == pytest.approx(-colour, abs=0.05)


@pytest.mark.parametrize("is_babble", [False, True])
def test_noise_is_added_at_its_snr(is_babble):
    condition, voices = Condition(snr_db=12, is_babble=is_babble), [np.sin(np.arange(999.0))]
    noisy, _ = condition.apply(NOISE, RATE, np.random.default_rng(0), voices)
    assert decibels(NOISE) - decibels(noisy - NOISE) == pytest.approx(12, abs=0.01)


def test_a_room_has_its_reverberation_time_by_schroeders_method():
    response = impulse_response(0.5, 6, RATE, np.random.default_rng(0))
    decay = 10 * np.log10(np.cumsum(response[:0:-1] ** 2)[::-1])
    slope = np.polyfit(np.arange(4000) / RATE, decay[:4000], 1)[0]
    assert -60 / slope == pytest.approx(0.5, rel=0.05)
    assert decibels(response[:1]) - decibels(response[1:]) == pytest.approx(6, abs=0.01)


def test_a_telephone_keeps_only_its_band():
    narrow, rate = Condition(telephone_rate=RATE).apply(NOISE, RATE, np.random.default_rng(0))
    hertz, power = signal.welch(narrow, rate, nperseg=512, detrend=False)
    gains = power / signal.welch(NOISE, RATE, nperseg=512, detrend=False)[1]
    assert gains[(hertz > 600) & (hertz < 2800)] == pytest.approx(1, abs=0.1)
    assert gains[(hertz < 100) | (hertz > 4000)].max() < 1e-3


def test_nothing_delays_the_speech():
    condition = Condition(rt60=0.6, direct_db=0, snr_db=10, telephone_rate=RATE)
    degraded, _ = condition.apply(NOISE, RATE, np.random.default_rng(0))
    assert len(degraded) == len(NOISE)
    assert signal.correlate(degraded, NOISE).argmax() == len(NOISE) - 1


def test_copies_depend_on_the_seed_and_the_audio_alone(tmp_path):
    utterances = []
    for n, samples in enumerate([*np.split(NOISE / 4e3, 4), np.zeros(800)]):
        soundfile.write(tmp_path / f"{n}.wav", samples, RATE)
        utterances.append(Utterance(str(n), "ann", str(tmp_path / f"{n}.wav"), ("hello",)))

    def copied(folder, seed=0, jobs=1, order=1):
        augmentation = Augmentation(noise=1, session=2, seed=seed)
        with Workspace(jobs=jobs) as workspace:
            copies = augmentation.copies(utterances[::order], RATE, tmp_path / folder, workspace)
        assert len({copy.speaker for copy in copies}) == 3
        assert {copy.words for copy in copies} == {("hello",)}
        return [Path(copy.audio).read_bytes() for copy in copies]

    first = copied("a")
    assert first == copied("b", jobs=2, order=-1) == copied("a")
    assert first[0] != copied("a", seed=1)[0]
    soundfile.write(tmp_path / "0.wav", NOISE[:999] / 4e4, RATE)
    assert first[0] != copied("a")[0]
