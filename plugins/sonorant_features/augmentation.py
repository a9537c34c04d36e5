"""Makes copies of speech that sound as if they were recorded in worse conditions.

A model that trains on such copies as well is less upset by noise, rooms and telephones (Ko et al.,
ICASSP 2017). All three are synthetic. A room is decaying noise after a direct impulse (Polack,
1988), and babble is a sum of other people's speech. Nothing here delays the speech, so its times
stay true.
"""

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import fft, signal

from sonorant.asr.rates import TELEPHONE
from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.formats import storage
from sonorant.formats.audio import FULL_SCALE, read_audio
from sonorant.formats.files import replacing
from sonorant.options import option
from sonorant.runtime.workspace import Workspace

_TELEPHONE_BAND = (300.0, 3400.0)  # Hz
_LOWEST_HZ = 50.0  # Coloured noise is flat below this, or most of its power would be inaudible.
_BABBLE_VOICES = 6
_BABBLE_SOURCES = 48  # utterances


@dataclass(frozen=True)
class Condition:
    """A room, then noise, then a telephone line. None leaves one out.

    `rt60` is the seconds in which reverberation falls by 60 dB, and `direct_db` is how much louder
    the direct sound is. The noise is babble, or else its power falls as frequency to the power
    `colour`: 0 is white, 1 is pink and 2 is brown. A telephone's audio is kept at `telephone_rate`.
    """

    rt60: float | None = None
    direct_db: float = 0.0
    snr_db: float | None = None
    is_babble: bool = False
    colour: float = 1.0
    telephone_rate: int | None = None

    def apply(
        self, samples: Array, rate: int, random: np.random.Generator, voices: Sequence[Array] = ()
    ) -> tuple[Array, int]:
        """Return the degraded (N,) samples and their rate. Babble is made of `voices`."""
        if self.rt60 is not None:
            room = impulse_response(self.rt60, self.direct_db, rate, random)
            samples = signal.oaconvolve(samples, room)[: len(samples)]
        if self.snr_db is not None:
            if self.is_babble:
                noise = babble(len(samples), voices, random)
            else:
                noise = coloured_noise(len(samples), self.colour, rate, random)
            samples = samples + _with_rms(noise, _rms(samples) * 10 ** (-self.snr_db / 20))
        if self.telephone_rate is None:
            return samples, rate
        return through_telephone(samples, rate, self.telephone_rate), self.telephone_rate


@dataclass(frozen=True)
class Augmentation:
    """Draws a random condition for each session, which is a few utterances of one speaker."""

    reverberation: float = option(0.4, "share of sessions that get a room", least=0, most=1)
    noise: float = option(0.7, "share of sessions that get noise", least=0, most=1)
    babble: float = option(0.3, "share of that noise that is babble", least=0, most=1)
    telephone: float = option(0.25, "share of sessions that get a telephone", least=0, most=1)
    rt60: tuple[float, float] = option((0.2, 0.8), "range of reverberation times, in s", above=0)
    direct_db: tuple[float, float] = option((0.0, 12.0), "range of direct to reverberant ratios")
    snr_db: tuple[float, float] = option((8.0, 28.0), "range of signal to noise ratios")
    session: int = option(6, "most utterances that share a condition", least=1)
    seed: int = option(0, "of all random choices", least=0)

    def condition(self, rate: int, random: np.random.Generator) -> Condition:
        # People keep calls at 8 kHz, which the front end upsamples, and also at higher rates.
        telephone_rate = int(random.choice([TELEPHONE, rate]))
        return Condition(
            random.uniform(*self.rt60) if random.random() < self.reverberation else None,
            random.uniform(*self.direct_db),
            random.uniform(*self.snr_db) if random.random() < self.noise else None,
            random.random() < self.babble,
            random.uniform(0, 2),
            telephone_rate if random.random() < self.telephone else None,
        )

    def copies(
        self, utterances: Sequence[Utterance], rate: int, folder: Path, workspace: Workspace
    ) -> list[Utterance]:
        """Write a degraded copy of each utterance in `folder`, at `rate` Hz, and return the copies.

        Each session becomes a speaker of its own, so that it is normalised and adapted apart.
        Files are named by all that they depend on, and those of an earlier run are used again.
        """
        ordered = sorted(utterances, key=lambda utterance: (utterance.voice, utterance.id))
        sources = ordered[:: max(1, len(ordered) // _BABBLE_SOURCES)]
        voices = [_samples(utterance, rate) for utterance in sources]
        settings = storage.digest([asdict(self), rate, voices, Path(__file__).read_text("utf-8")])

        def copied(session: list[Utterance]) -> list[Utterance]:
            condition = self.condition(rate, self._random(f"session {session[0].id}"))
            speaker, session_copies = f"{session[0].id}-degraded", []
            for utterance in session:
                stat = Path(utterance.audio).stat()
                key = settings, asdict(condition), utterance, stat.st_size, stat.st_mtime_ns
                path = folder.absolute() / f"{storage.digest(key)}.wav"
                if not path.exists():
                    random = self._random(utterance.id)
                    _write(path, *condition.apply(_samples(utterance, rate), rate, random, voices))
                name = f"{utterance.id}-degraded"
                session_copies.append(Utterance(name, speaker, str(path), utterance.words))
            return session_copies

        with workspace.timed("augment"):
            sessions = workspace.locally(copied, self._sessions(ordered))
            return [utterance for session in sessions for utterance in session]

    def _sessions(self, ordered: Sequence[Utterance]) -> list[list[Utterance]]:
        speakers = [list(group) for _, group in groupby(ordered, lambda u: u.voice)]
        size = self.session
        return [group[n : n + size] for group in speakers for n in range(0, len(group), size)]

    def _random(self, name: str) -> np.random.Generator:
        """Seed by name, so that results do not depend on the order or the number of threads."""
        return np.random.default_rng([self.seed, zlib.crc32(name.encode())])


def impulse_response(
    rt60: float, direct_db: float, rate: int, random: np.random.Generator
) -> Array:
    """Return a room's response of unit energy, with the direct sound in its first sample."""
    times = np.arange(1, max(2, round(rt60 * rate))) / rate
    tail = random.standard_normal(len(times)) * 10 ** (-3 * times / rt60)
    response = np.append(1.0, tail / np.linalg.norm(tail) * 10 ** (-direct_db / 20))
    return (response / np.linalg.norm(response)).astype(np.float32)


def coloured_noise(length: int, colour: float, rate: int, random: np.random.Generator) -> Array:
    """Return Gaussian noise whose power falls as frequency to the power `colour`."""
    size = fft.next_fast_len(length, real=True)
    gains = np.maximum(fft.rfftfreq(size, 1 / rate), _LOWEST_HZ) ** (-colour / 2)
    white = fft.rfft(random.standard_normal(size, np.float32))
    return fft.irfft(white * gains.astype(np.float32), size)[:length]


def babble(length: int, voices: Sequence[Array], random: np.random.Generator) -> Array:
    """Return the sum of a few of `voices` at equal levels, each looped from a random place."""
    total = np.zeros(length, np.float32)
    for choice in random.integers(len(voices), size=_BABBLE_VOICES):
        voice = voices[choice]
        total += _with_rms(np.resize(np.roll(voice, random.integers(len(voice))), length), 1.0)
    return total


def through_telephone(samples: Array, rate: int, final_rate: int) -> Array:
    """Keep only the telephone's band. The filter runs both ways, so that it has no delay."""
    narrow = soxr.resample(samples, rate, TELEPHONE)
    sections = signal.butter(3, _TELEPHONE_BAND, "bandpass", fs=TELEPHONE, output="sos")
    filtered = signal.sosfiltfilt(sections, narrow, padtype=None)
    return soxr.resample(filtered, TELEPHONE, final_rate)


def _samples(utterance: Utterance, rate: int) -> Array:
    return soxr.resample(*read_audio(utterance), rate)


def _rms(samples: Array) -> float:
    return float(np.sqrt(np.mean(np.square(samples))))


def _with_rms(samples: Array, rms: float) -> Array:
    return samples * np.float32(rms / (_rms(samples) or 1))


def _write(path: Path, samples: Array, rate: int) -> None:
    """Write 16-bit audio, turned down if it would clip."""
    scale = max(FULL_SCALE, float(np.abs(samples).max()))
    with replacing(path) as temporary:
        soundfile.write(temporary, samples / scale, rate, "PCM_16", format="WAV")
