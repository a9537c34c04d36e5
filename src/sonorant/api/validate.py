"""`sonorant validate`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr.inputs import Inputs
from sonorant.asr.recordings import Recordings, noting, require_most
from sonorant.asr.text_checks import check_text
from sonorant.asr.training import TOO_SHORT, common_rate
from sonorant.asr.validation import Validation
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.lexicon import Lexicon
from sonorant.errors import SonorantError, listing
from sonorant.formats import audio
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.letters import read_letters
from sonorant.runtime.workspace import Workspace

_PHONE_SECONDS = 0.03  # the least that the default HMMs allow
_GROUP = 16  # utterances in one task


@takes_arrays
def validate(
    data: Data,
    *,
    lexicon: StrPath | None = None,
    letters: StrPath | None = None,
    lm: StrPath | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    jobs: int | None = None,
) -> Validation:
    """Check what `train` would be given, and return every fault that can be found."""
    found, utterances = Validation(), []
    with found.checking():
        utterances = read_data(data_path(data), True, found.faults, Reading(tiers, allow_pipes))
    ids = [*found.faults, *(utterance.id for utterance in utterances)]
    files, given = list(map(optional_path, (lexicon, letters, lm))), None
    with suppress(SonorantError):
        given = Inputs.read(utterances, files[0], files[1], files[2]) if utterances else None
    files = files if given else _readable(found, files)
    if not utterances:
        return found
    recordings = _check_audio(found, utterances, jobs)
    with found.checking():
        given = given or Inputs.read(utterances, files[0], files[1], files[2])
        check_text(found, utterances, given)
        _check_lengths(found, recordings, given.lexicon)
    with found.checking():
        require_most(ids, found.faults)
        if len(ids) - len(found.faults) < 2:
            raise SonorantError("Training needs at least two utterances. Add more recordings.")
    return found


def _readable(found: Validation, files: list[Path | None]) -> list[Path | None]:
    """Note the faults of the lexicon, the letters and the LM. Return those that have none."""
    sound: list[Path | None] = [None] * len(files)
    for n, read in enumerate((read_any_lexicon, read_letters, read_any_lm)):
        with found.checking():
            if path := files[n]:
                read(path)  # type: ignore[operator]
                sound[n] = path
    return sound


def _check_audio(found: Validation, utterances: list[Utterance], jobs: int | None) -> Recordings:
    recordings = Recordings.open(utterances, found.faults)
    sounds = [u for u in recordings.utterances if u.kind != "matrix"]
    with Workspace(jobs=jobs) as workspace, workspace.timed("validate"):
        groups = [sounds[n : n + _GROUP] for n in range(0, len(sounds), _GROUP)]
        remarks = [
            r for own in workspace.map(lambda g: _remarks(g, found.faults), groups) for r in own
        ]
    for remark in dict(remarks):
        found.warnings.append(f"{remark}: {listing(key for r, key in remarks if r == remark)}.")
    minutes, speakers = sum(recordings.seconds.values()) / 60, {u.speaker for u in utterances}
    found.facts.append(
        f"{len(utterances)} utterances, {len(speakers)} speakers, {minutes:.1f} minutes."
    )
    if sounds:
        rate, rates = common_rate(recordings), Counter(recordings.rates.values())
        counts = listing(f"{count} at {own} Hz" for own, count in rates.most_common())
        found.facts.append(f"Sample rates: {counts}. The model would run at {rate} Hz.")
        for utterance in (u for u in sounds if recordings.rates[u.id] < rate):
            with noting(found.faults, utterance):
                audio.resample(np.zeros(0), recordings.rates[utterance.id], rate, utterance.audio)
    return recordings


def _remarks(group: list[Utterance], faults: Faults) -> list[tuple[str, str]]:
    remarks = []
    for utterance in group:
        with noting(faults, utterance):
            if not sum(bool(samples.any()) for samples, _ in audio.read_blocks(utterance)):
                remarks.append(("These are digital silence", utterance.id))
            if not utterance.side and audio.channel_count(utterance) > 1:
                remarks.append(("These have several channels, and one is used", utterance.id))
    return remarks


def _check_lengths(found: Validation, recordings: Recordings, lexicon: Lexicon) -> None:
    least = np.minimum.reduceat(np.diff(lexicon.first_label), lexicon.first_variant[:-1])
    for utterance in recordings.utterances:
        phones = least[lexicon.encode(lexicon.vocabulary.tokenise(utterance.words or ()))].sum()
        if recordings.seconds[utterance.id] < _PHONE_SECONDS * (phones + 0.5):
            found.faults.setdefault(utterance.id, f"{utterance.audio} {TOO_SHORT}")
