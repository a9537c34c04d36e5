"""Finds which utterances can be used, and groups them for parallel work."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby

from sonorant.asr.channels import with_channels
from sonorant.data.corpus import Faults, Utterance
from sonorant.errors import SetupError, SonorantError
from sonorant.formats import audio
from sonorant.formats.matrices import frame_count

BATCH_SECONDS = 300.0  # a speaker with more is normalised and adapted in pieces of about this size
LONGEST_SECONDS = 600.0  # of an utterance to train on; a flat start would lose its way
_USUAL_SHIFT, _USUAL_RATE = 0.01, 16000  # assumed of features until a front end says
_FEWEST_BATCHES = 16  # enough to occupy the threads, whatever their number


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


@dataclass(frozen=True)
class Recordings:
    """Utterances whose audio opens, with the seconds and the sample rate of each, by id.

    `mixed` has the ids of those with several channels, of which no single one is theirs.
    """

    utterances: Sequence[Utterance]
    seconds: dict[str, float]
    rates: dict[str, int]
    mixed: frozenset[str] = frozenset()

    @classmethod
    def open(
        cls, utterances: Sequence[Utterance], faults: Faults, longest: float = LONGEST_SECONDS
    ) -> "Recordings":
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
        return cls(list(usable.values()), seconds, rates, mixed)

    def replacing(self, old: Sequence[Utterance], pieces: Collection[Utterance]) -> "Recordings":
        """Return the recordings with `pieces` in place of the utterances `old`."""
        old_ids = {utterance.id for utterance in old}
        seconds = self.seconds | {piece.id: (piece.end or 0) - piece.start for piece in pieces}
        kept = (utterance for utterance in self.utterances if utterance.id not in old_ids)
        return replace(self, utterances=[*kept, *pieces], seconds=seconds)

    def groups(self) -> list[list[Utterance]]:
        """Pack speakers into groups of a few minutes, splitting only speakers who have more."""
        total = sum(self.seconds[utterance.id] for utterance in self.utterances)
        target = min(BATCH_SECONDS, total / _FEWEST_BATCHES)
        ordered = sorted(self.utterances, key=lambda u: (u.voice, u.id))
        groups: list[list[Utterance]] = []
        filled = math.inf
        for _, utterances in groupby(ordered, lambda u: u.voice):
            for n, (piece, seconds) in enumerate(self._pieces(list(utterances))):
                if n or filled + seconds / 2 > target:
                    groups.append([])
                    filled = 0
                groups[-1] += piece
                filled += seconds
        return groups

    def _pieces(self, utterances: list[Utterance]) -> list[tuple[list[Utterance], float]]:
        total = sum(self.seconds[utterance.id] for utterance in utterances)
        count = max(1, round(total / BATCH_SECONDS))
        pieces: list[list[Utterance]] = [[] for _ in range(count)]
        elapsed = 0.0
        for utterance in utterances:
            pieces[min(count - 1, int(count * elapsed / (total or 1)))].append(utterance)
            elapsed += self.seconds[utterance.id]
        return [(piece, total / count) for piece in pieces if piece]
