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
_LONGEST_SECONDS = 60.0
_LABEL_BYTES = 50
_RANGE_DB = 60


def listening(
    outcomes: Mapping[str, Outcome], references: Mapping[str, Transcript], phones: Sequence[str]
) -> Section:
    """The last system's wrong utterances come first, and the shortest first among them."""
    name, last = list(outcomes.items())[-1]
    bytes_left = MOST_BYTES
    clips = []
    wrong_in_any = np.any([outcome.errors for outcome in outcomes.values()], axis=0)
    wrong = sorted(
        (not last_errors, last.transcripts[u.id].seconds, u.id, u)
        for u, last_errors, any_errors in zip(
            last.utterances, last.errors, wrong_in_any, strict=True
        )
        if any_errors and u.id in last.transcripts and u.kind != "matrix"
    )
    for _, seconds, key, utterance in wrong:
        if bytes_left > 0 and seconds <= _LONGEST_SECONDS:
            reference = references.get(key)
            hypotheses = {system: o.transcripts.get(key) for system, o in outcomes.items()}
            clips.append(
                _clip(
                    utterance,
                    dict(_tiers(reference, hypotheses, name, phones)),
                    last.pairs(utterance),
                )
            )
            labels = sum(map(len, clips[-1].tiers.values()))
            bytes_left -= len(clips[-1].mp3) + len(clips[-1].jpeg) + _LABEL_BYTES * labels
    text = (
        f"{len(clips)} of the {len(wrong)} utterances with an error, those of {name} first. "
        "Below the forced alignment of each transcript are its rivals. Click a label to hear it."
    )
    return Section("Listen to the errors", text, clips=clips)


def _tiers(
    reference: Transcript | None,
    hypotheses: Mapping[str, Transcript | None],
    last: str,
    phones: Sequence[str],
) -> Iterator[tuple[str, list[Interval]]]:
    """Each distinct word string appears once, and the runner-up of the last system too."""
    rivals = {"reference": reference, last: hypotheses[last]} | dict(hypotheses)
    if (best := hypotheses[last]) and len(best.nbest) > 1:
        rivals[f"{last}, second best"] = Transcript(best.nbest.take([1]), best.weights, best.shift)
    shown = set()
    for name, transcript in rivals.items():
        if transcript and (name == last or tuple(map(str.casefold, transcript.words)) not in shown):
            shown.add(tuple(map(str.casefold, transcript.words)))
            yield name, transcript.word_intervals()
            if name in ("reference", last):
                yield f"{name}: phones", transcript.phone_intervals(phones)


def _clip(
    utterance: Utterance,
    tiers: dict[str, list[Interval]],
    pairs: list[tuple[str | None, str | None]],
) -> Clip:
    samples, file_rate = read_audio(utterance)
    rate = 16_000 if file_rate >= 16_000 else 8_000
    samples = soxr.resample(samples, file_rate, rate)
    sound = io.BytesIO()
    normalised = 0.8 * samples / max(np.abs(samples).max(), FULL_SCALE / 100)
    soundfile.write(
        sound, normalised, rate, format="MP3", compression_level=0.8, bitrate_mode="VARIABLE"
    )
    return Clip(
        utterance.id,
        len(samples) / rate,
        sound.getvalue(),
        _spectrogram(samples, rate),
        tiers,
        pairs,
    )


def _spectrogram(samples: Array, rate: int) -> bytes:
    """Return a wide-band spectrogram with a column for each 5 ms."""
    size = rate // 125  # A window of 8 ms resolves formants, and not harmonics.
    picture = io.BytesIO()
    emphasised = np.pad(samples[1:] - 0.95 * samples[:-1], size // 2)
    power = spectrogram(emphasised, rate, "hann", size, size - rate // 200, 128)[2]
    levels = 10 * np.log10(power + 1e-6)
    greys = 255 * ((levels.max() - levels[::-1]) / _RANGE_DB).clip(0, 1)
    Image.fromarray(greys.astype(np.uint8)).save(picture, "JPEG", quality=40)
    return picture.getvalue()
