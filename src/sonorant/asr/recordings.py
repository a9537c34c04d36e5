"""Finds which utterances can be used."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sonorant.asr.channels import with_channels
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.training import Recordings
from sonorant.errors import SetupError, SonorantError
from sonorant.formats import audio
from sonorant.formats.matrices import frame_count

LONGEST_SECONDS = 600.0  # of an utterance to train on; a flat start would lose its way
_USUAL_SHIFT, _USUAL_RATE = 0.01, 16000  # assumed of features until a front end says


@contextmanager
def noting(faults: Faults, utterance: Utterance) -> Iterator[None]:
    """Record bad input as a fault of one utterance, so that it does not cost the others."""
    try:
        yield
    except SetupError:
        raise
    except SonorantError as error:
        faults[utterance.id] = str(error)


def require_most(ids: Sequence[str], faults: Faults) -> None:
    """Raise if over half the utterances failed, since the cause must then be a common one."""
    failed = [key for key in ids if key in faults]
    if len(failed) > len(ids) / 2:
        raise SonorantError(
            f"{len(failed)} of {len(ids)} utterances cannot be used. "
            f"The first is {failed[0]}: {faults[failed[0]]}"
        )


def _checked_info(utterance: Utterance, longest: float) -> audio.AudioInfo:
    if utterance.kind == "matrix":
        info = audio.AudioInfo(frame_count(utterance.audio) * _USUAL_SHIFT, _USUAL_RATE, 1)
    else:
        info = audio.audio_info(utterance)
    if info.seconds > longest:
        raise SonorantError(
            f"{utterance.place} lasts {info.seconds / 60:.0f} minutes, and the limit is "
            f"{longest / 60:.0f}. Mark its utterances in a TextGrid, or in `segments`."
        )
    return info


def open_recordings(
    utterances: Sequence[Utterance], faults: Faults, longest: float = LONGEST_SECONDS
) -> Recordings:
    """Measure each utterance, and find its channel if it names none. Others go to `faults`."""
    usable, seconds, rates = {}, {}, {}
    multichannel = defaultdict(list)
    for utterance in utterances:
        with noting(faults, utterance):
            info = _checked_info(utterance, longest)
            usable[utterance.id] = utterance
            seconds[utterance.id] = info.seconds
            rates[utterance.id] = info.rate
            if info.channels > 1 and utterance.channel is None:
                multichannel[utterance.audio].append(utterance)
    for segments in multichannel.values():
        # If part of the file is damaged, each segment is still read, or fails, on its own.
        with suppress(SonorantError):
            usable |= {segment.id: segment for segment in with_channels(segments)}
    ids = (segment.id for segments in multichannel.values() for segment in segments)
    mixed = frozenset(key for key in ids if usable[key].channel is None)
    return Recordings(list(usable.values()), seconds, rates, mixed)
