"""The loudness of audio over time, and what it tells of the channels of a recording.

A microphone also picks up the other speakers, more faintly and by a steady ratio. So a channel has
speech of its own where it is clearly louder than that bleed would make it, and a channel that never
is, such as a copy or a dead input, adds nothing. This is the cross-channel energy test of Pfau,
Ellis and Stolcke, "Multispeaker speech activity detection for the ICSI meeting recorder" (2001).
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sonorant.data import Array

STEP = 0.01  # seconds between levels; the lengths below count these steps
_SMOOTHING = 10
_SHORTEST_SPEECH = 15  # longer than a click, even after smoothing
_ECHO, _LEAD = 15, 3  # how long bleed may outlast its source, and precede it
_VOICE_BAND_RATE = 4000  # Hz; microphones differ least in the band below half of this
_ABOVE_NOISE, _ABOVE_BLEED = 10.0, 9.0  # decibels

Blocks = Iterable[tuple[Array, float]]  # successive (N, channels) samples, each with their rate


def levels_of(blocks: Blocks) -> Array:
    """Return the smoothed (steps, channels) levels in decibels. Digital silence is 0."""
    parts, done = [], 0
    for samples, rate in blocks:
        steps = (np.arange(done + 1, done + len(samples)) / (rate * STEP)).astype(int)
        first = steps[0] if len(steps) else 0
        # Differencing removes rumble and any constant offset.
        sums = [np.bincount(steps - first, np.diff(channel) ** 2, 1) for channel in samples.T]
        parts.append((first, np.column_stack(sums) / (rate * STEP)))
        done += len(samples)
    length = max(first + len(part) for first, part in parts)
    energies = np.zeros((max(length, _SMOOTHING), parts[0][1].shape[1]))
    for first, part in parts:
        energies[first : first + len(part)] += part
    window = np.ones(_SMOOTHING) / _SMOOTHING
    smoothed = np.column_stack([np.convolve(channel, window, "same") for channel in energies.T])
    return 10 * np.log10(1 + smoothed)


def windows(values: Array, before: int, after: int) -> Array:
    """Return a (steps, before + 1 + after) view of each value among its neighbours."""
    return sliding_window_view(np.pad(values, (before, after), "edge"), before + 1 + after)


@dataclass(frozen=True)
class ChannelActivity:
    """Who speaks when, in a recording of several channels.

    `channels` are those with distinct speech, and there is at least one. `speaking` is a boolean
    (steps, all channels) array of where each has speech that is not bleed. `weights` mix the
    channels into one in which all of that speech is heard.
    """

    channels: list[int]
    speaking: Array
    weights: Array

    @classmethod
    def of(cls, blocks: Blocks) -> "ChannelActivity":
        products = []

        def voice_band() -> Blocks:
            for samples, rate in blocks:
                factor = max(1, int(rate // _VOICE_BAND_RATE))
                whole = len(samples) // factor * factor
                averaged = sum(samples[n:whole:factor] for n in range(factor)) / np.float32(factor)
                changes = np.diff(averaged, axis=0).astype(float)
                products.append(changes.T @ changes)
                yield np.asarray(averaged), rate / factor

        levels = levels_of(voice_band())
        noise = np.percentile(levels, 5, axis=0)
        peaks = np.sort(levels, axis=0)[-min(_SHORTEST_SPEECH, len(levels))]
        active = levels > noise + _ABOVE_NOISE
        channels = _distinct_channels(levels, active, _clearest_first(peaks, noise))
        # Speakers are mixed equally loud, and an inverted channel is turned so that none cancels.
        signs = np.where(np.sum(products, axis=0)[channels[0]] < 0, -1, 1)
        weights = np.zeros(len(peaks), np.float32)
        weights[channels] = (signs * 10 ** ((peaks[channels[0]] - peaks) / 20))[channels]
        return cls(sorted(channels), _speaking(levels, active, channels), weights)

    def between(self, start: float, end: float | None) -> Array:
        """Return the rows of `speaking` between two times in seconds."""
        return self.speaking[steps_between(start, end)]


def steps_between(start: float, end: float | None) -> slice:
    return slice(round(start / STEP), None if end is None else round(end / STEP))


def _clearest_first(peaks: Array, noise: Array) -> list[int]:
    """Order channels by how far they rise above their noise, and near ties by their loudness."""
    ranges = peaks - noise
    is_clear = ranges >= ranges.max() - _ABOVE_NOISE / 2
    is_loud = peaks >= peaks[is_clear].max() - 1
    return sorted(range(len(peaks)), key=lambda n: (not is_clear[n], not is_loud[n]))


def _distinct_channels(levels: Array, active: Array, candidates: list[int]) -> list[int]:
    channels = candidates[:1]
    for channel in candidates[1:]:
        excess = _excess_over_bleed(levels, active, channel, channels)
        if (active[:, channel] & (excess > _ABOVE_BLEED)).sum() >= _SHORTEST_SPEECH:
            channels.append(channel)
    return channels


def _speaking(levels: Array, active: Array, channels: list[int]) -> Array:
    """Any sound belongs to some channel: if to none clearly, then to the likeliest."""
    excess = np.full(levels.shape, -np.inf)
    for channel in channels:
        others = [other for other in channels if other != channel]
        excess[:, channel] = _excess_over_bleed(levels, active, channel, others)
    is_likeliest = excess == excess.max(axis=1, keepdims=True)
    return np.asarray(active & ((excess > _ABOVE_BLEED) | is_likeliest))


def _excess_over_bleed(levels: Array, active: Array, channel: int, sources: list[int]) -> Array:
    """Return the decibels by which a channel exceeds the bleed from `sources`, at each step."""
    excess = np.full(len(levels), np.inf)
    for source in (source for source in sources if active[:, source].any()):
        is_loud = levels[:, source] >= np.median(levels[active[:, source], source])
        # The ratio of the channels is lowest where only the source's speaker talks.
        ratios = np.sort(levels[is_loud, channel] - levels[is_loud, source])
        coupling = ratios[min(len(ratios) // 10, 2 * _SHORTEST_SPEECH)]
        bleed = windows(levels[:, source], _ECHO, _LEAD).max(axis=1) + coupling
        excess = np.minimum(excess, levels[:, channel] - bleed)
    return excess
