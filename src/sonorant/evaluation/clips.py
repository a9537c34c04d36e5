"""The section of a report in which wrong utterances can be heard and seen."""

import io
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import soundfile
import soxr
from PIL import Image
from scipy.signal import spectrogram

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval
from sonorant.data.transcript import Transcript
from sonorant.evaluation.outcome import Outcome
from sonorant.evaluation.results import Clip, Section
from sonorant.formats.audio import FULL_SCALE, read_audio

MOST_BYTES = 2_500_000  # of sound, pictures and labels, so that any report stays small
_LONGEST, _LABEL_BYTES = 60.0, 50
_RANGE_DB = 60


def listening(
    outcomes: Mapping[str, Outcome], references: Mapping[str, Transcript], phones: Sequence[str]
) -> Section:
    """The last system's wrong utterances come first, and the shortest first among them."""
    (name, last), room, clips = list(outcomes.items())[-1], MOST_BYTES, []
    anyone = np.any([outcome.errors for outcome in outcomes.values()], axis=0)
    wrong = sorted(
        (not own, last.transcripts[u.id].seconds, u.id, u)
        for u, own, other in zip(last.utterances, last.errors, anyone, strict=True)
        if other and u.id in last.transcripts and u.kind != "matrix"
    )
    for _, seconds, key, utterance in wrong:
        if room > 0 and seconds <= _LONGEST:
            said, heard = (
                references.get(key),
                {n: o.transcripts.get(key) for n, o in outcomes.items()},
            )
            clips.append(
                _clip(utterance, dict(_tiers(said, heard, name, phones)), last.pairs(utterance))
            )
            labels = sum(map(len, clips[-1].tiers.values()))
            room -= len(clips[-1].mp3) + len(clips[-1].jpeg) + _LABEL_BYTES * labels
    text = (
        f"{len(clips)} of the {len(wrong)} utterances with an error, those of {name} first. "
        "Below the forced alignment of each transcript are its rivals. Click a label to hear it."
    )
    return Section("Listen to the errors", text, clips=clips)


def _tiers(
    said: Transcript | None,
    heard: Mapping[str, Transcript | None],
    last: str,
    phones: Sequence[str],
) -> Iterator[tuple[str, list[Interval]]]:
    """Each distinct word string appears once, and the runner-up of the last system too."""
    rivals = {"said": said, last: heard[last]} | dict(heard)
    if (best := heard[last]) and len(best.nbest) > 1:
        rivals[f"{last}, second best"] = Transcript(best.nbest.take([1]), best.weights, best.shift)
    shown = set()
    for name, own in rivals.items():
        if own and (name == last or tuple(map(str.casefold, own.words)) not in shown):
            shown.add(tuple(map(str.casefold, own.words)))
            yield name, own.word_intervals()
            if name in ("said", last):
                yield f"{name}: phones", own.phone_intervals(phones)


def _clip(
    utterance: Utterance,
    tiers: dict[str, list[Interval]],
    pairs: list[tuple[str | None, str | None]],
) -> Clip:
    samples, own = read_audio(utterance)
    rate = 16_000 if own >= 16_000 else 8_000
    samples, sound = soxr.resample(samples, own, rate), io.BytesIO()
    loud = 0.8 * samples / max(np.abs(samples).max(), FULL_SCALE / 100)
    soundfile.write(sound, loud, rate, format="MP3", compression_level=0.8, bitrate_mode="VARIABLE")
    return Clip(
        utterance.id, len(samples) / rate, sound.getvalue(), _picture(samples, rate), tiers, pairs
    )


def _picture(samples: Array, rate: int) -> bytes:
    """Return a wide-band spectrogram with a column for each 5 ms."""
    size, picture = rate // 125, io.BytesIO()
    emphasised = np.pad(samples[1:] - 0.95 * samples[:-1], size // 2)
    power = spectrogram(emphasised, rate, "hann", size, size - rate // 200, 128)[2]
    levels = 10 * np.log10(power + 1e-6)
    greys = 255 * ((levels.max() - levels[::-1]) / _RANGE_DB).clip(0, 1)
    Image.fromarray(greys.astype(np.uint8)).save(picture, "JPEG", quality=40)
    return picture.getvalue()
