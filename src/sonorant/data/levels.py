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
from sonorant.data.features import frames_in

STEP = 0.01  # seconds between levels; the lengths below count these steps
_SMOOTHING = 10
_SHORTEST_SPEECH = 15  # longer than a click, even after smoothing
_ECHO, _LEAD = 15, 3  # how long bleed may outlast its source, and precede it
_VOICE_BAND_RATE = 4000  # Hz; microphones differ least in the band below half of this
_ABOVE_NOISE, _ABOVE_BLEED = 10.0, 9.0  # decibels
_LAG_SECONDS = 0.03  # frames this far apart share no samples
_LEAST_CORRELATION = 0.2  # of frames at that lag; steady noise has about 0, and speech about 0.6
_SPECTRUM = 192  # samples of the voice band, which resolve the harmonics of a voice
_SAME_SPECTRUM = 0.98  # cosine of successive spectra; a voice's pitch seldom holds so still
_MOST_STEADY = 0.4  # of a channel's sound; read speech stays under 0.2
_LOW_HZ, _MUFFLED = 600, 0.1  # A muffled channel has this much of another's share above 600 Hz.
_COPY = 0.5  # correlation of the levels of two channels that carry the same speech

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


def lacks_speech(frames: Array, shift: float) -> bool:
    """Whether (T, D) frames from a front end are only silence or steady noise.

    CMVN moves such frames to the middle of the model's space, where any phone fits about as well as
    the likeliest, so their gaps are small. But they lack the slow changes of speech.
    """
    lag = frames_in(_LAG_SECONDS, shift)
    if len(frames) < 10 * lag:
        return not np.ptp(frames, axis=0).any()
    centred = frames - frames[0]  # this makes constant frames exactly zero
    centred -= centred.mean(axis=0)
    covariance = np.vdot(centred[lag:], centred[:-lag])
    return bool(covariance <= _LEAST_CORRELATION * np.vdot(centred, centred))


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
        products, timbres = [], []

        def voice_band() -> Blocks:
            for samples, rate in blocks:
                factor = max(1, int(rate // _VOICE_BAND_RATE))
                whole = len(samples) // factor * factor
                averaged = sum(samples[n:whole:factor] for n in range(factor)) / np.float32(factor)
                changes = np.diff(averaged, axis=0).astype(float)
                products.append(changes.T @ changes)
                timbres.append(_timbre(changes, rate / factor))
                yield np.asarray(averaged), rate / factor

        levels = levels_of(voice_band())
        noise = np.percentile(levels, 5, axis=0)
        peaks = np.sort(levels, axis=0)[-min(_SHORTEST_SPEECH, len(levels))]
        active = levels > noise + _ABOVE_NOISE
        voices = _voices(np.sum(timbres, axis=0), levels, active)
        candidates = voices[_clearest_first(peaks[voices], noise[voices])].tolist()
        channels = _distinct_channels(levels, active, candidates)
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


def _timbre(samples: Array, rate: float) -> Array:
    """Return (4, channels) sums: the steady and the whole amplitude, the high and whole energy."""
    count = len(samples) // _SPECTRUM
    frames = samples[: count * _SPECTRUM].reshape(count, _SPECTRUM, samples.shape[1])
    spectra = np.abs(np.fft.rfft(frames * np.hanning(_SPECTRUM)[:, None], axis=1))
    norms = np.linalg.norm(spectra, axis=1)
    is_steady = (spectra[1:] * spectra[:-1]).sum(axis=1) > _SAME_SPECTRUM * norms[1:] * norms[:-1]
    lasting = np.minimum(norms[1:], norms[:-1])
    high = (spectra[:, round(_SPECTRUM * _LOW_HZ / rate) :] ** 2).sum(axis=1)
    return np.array([part.sum(axis=0) for part in (lasting * is_steady, lasting, high, norms**2)])


def _voices(timbre: Array, levels: Array, active: Array) -> Array:
    """Return the channels that may have usable speech, or all of them if none seems to.

    Beeps and music hold their pitch. A laryngograph or a throat microphone has few high
    frequencies, and rises and falls with another channel.
    """
    steadiness, brightness = timbre[::2] / (timbre[1::2] + 1e-20)
    is_voice = (steadiness < _MOST_STEADY) & active.any(axis=0)
    centred = levels - levels.mean(axis=0)
    centred /= np.linalg.norm(centred, axis=0) + 1e-20
    is_muffled_copy = (centred.T @ centred > _COPY) & (brightness[:, None] < _MUFFLED * brightness)
    is_voice &= ~is_muffled_copy[:, is_voice].any(axis=1)
    return np.flatnonzero(is_voice | ~is_voice.any())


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
