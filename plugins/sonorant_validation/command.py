"""The work of `sonorant validate`: checks the audio, and then the text and the lengths."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from sonorant import registry
from sonorant.asr.front_end import FrontEnd
from sonorant.asr.inputs import Inputs
from sonorant.asr.rates import WIDEBAND, chosen_rate, require_bandwidth, upsampling_notes
from sonorant.asr.recordings import noting, open_recordings, require_most
from sonorant.asr.training import TOO_SHORT
from sonorant.asr.validation import Validation
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.levels import lacks_speech
from sonorant.data.lexicon import Lexicon
from sonorant.data.training import Recordings
from sonorant.errors import SonorantError, listing
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.letters import read_letters
from sonorant.runtime.workspace import Workspace
from sonorant_validation.text_checks import check_text

T = TypeVar("T")
_PHONE_SECONDS = 0.03  # the least that the default HMMs allow
_SPEECH_RANGE = 16.0  # 12 dB between the loud and the quiet tenth of a recording
_GROUP = 16  # utterances in one task


def validate(
    data: Path,
    reading: Reading,
    *,
    lexicon: Path | None,
    letters: Path | None,
    lm: Path | None,
    jobs: int | None,
) -> Validation:
    validation, utterances = Validation(), []
    with validation.checking():
        utterances = read_data(data, True, validation.faults, reading)
    ids = [*validation.faults, *(utterance.id for utterance in utterances)]
    language = (
        _read_checked(validation, read_any_lexicon, lexicon),
        _read_checked(validation, read_letters, letters),
        _read_checked(validation, read_any_lm, lm),
    )
    if not utterances:
        return validation
    recordings = _check_audio(validation, utterances, jobs)
    with validation.checking():
        inputs = Inputs.of(utterances, *language)
        check_text(validation, utterances, inputs)
        _check_lengths(validation, recordings, inputs.lexicon)
    with validation.checking():
        require_most(ids, validation.faults)
        if len(ids) - len(validation.faults) < 2:
            raise SonorantError("Training needs at least two utterances. Add more recordings.")
    return validation


def _read_checked(validation: Validation, read: Callable[[Path], T], path: Path | None) -> T | None:
    """Return what a file holds. If it is bad, note that, so that the other checks still run."""
    with validation.checking():
        return read(path) if path else None
    return None


def _check_audio(
    validation: Validation, utterances: list[Utterance], jobs: int | None
) -> Recordings:
    """Read every sample, as training would, since a header does not show all damage."""
    recordings = open_recordings(utterances, validation.faults)
    sounds = [u for u in recordings.utterances if u.kind != "matrix"]
    groups = [sounds[n : n + _GROUP] for n in range(0, len(sounds), _GROUP)]
    with Workspace(jobs=jobs) as workspace, workspace.timed("validate"):
        results = workspace.map(partial(_speechless_ids, recordings, validation.faults), groups)
        validation.speechless.extend(key for ids in results for key in ids)
    if validation.speechless:
        validation.warnings.append(
            "These have words in their transcripts, but only digital silence or steady noise in "
            f"their audio: {listing(validation.speechless)}. Replace or remove them."
        )
    minutes = sum(recordings.seconds.values()) / 60
    speakers = {utterance.speaker for utterance in utterances}
    validation.facts.append(
        f"{len(utterances)} utterances, {len(speakers)} speakers, {minutes:.1f} minutes."
    )
    if sounds:
        _check_rates(validation, recordings)
    return recordings


def _speechless_ids(recordings: Recordings, faults: Faults, group: list[Utterance]) -> list[str]:
    speechless = []
    for utterance in group:
        with noting(faults, utterance):
            samples, rate = read_audio(
                utterance, rate=min(recordings.rates[utterance.id], WIDEBAND)
            )
            has_words = any(not word.startswith(("[", "<")) for word in utterance.words or ())
            if _rises_and_falls(samples, rate):
                continue
            features = FrontEnd(registry.create("features", "mfcc"), rate).of(utterance)
            if has_words and lacks_speech(features.frames, features.shift):
                speechless.append(utterance.id)
    return speechless


def _rises_and_falls(samples: Array, rate: int) -> bool:
    """Whether the level changes far more than steady noise does, so that it needs no spectra."""
    size = rate // 20
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    energies = np.sort(np.einsum("bn,bn->b", blocks, blocks))
    tenth = len(energies) // 10
    return bool(tenth and energies[-1 - tenth] > _SPEECH_RANGE * energies[tenth] > 0)


def _check_rates(validation: Validation, recordings: Recordings) -> None:
    model_rate = chosen_rate(recordings.rates.values())
    counts = Counter(recordings.rates.values()).most_common()
    summary = listing(f"{count} at {rate} Hz" for rate, count in counts)
    validation.facts.append(f"Sample rates: {summary}. The model would run at {model_rate} Hz.")
    validation.warnings.extend(upsampling_notes(recordings.rates, model_rate))
    for utterance in recordings.utterances:
        with noting(validation.faults, utterance):
            require_bandwidth(utterance.audio, recordings.rates[utterance.id], model_rate)


def _check_lengths(validation: Validation, recordings: Recordings, lexicon: Lexicon) -> None:
    least = np.minimum.reduceat(np.diff(lexicon.first_label), lexicon.first_variant[:-1])
    for utterance in recordings.utterances:
        phones = least[lexicon.encode(lexicon.vocabulary.tokenise(utterance.words or ()))].sum()
        if recordings.seconds[utterance.id] < _PHONE_SECONDS * (phones + 0.5):
            validation.faults.setdefault(utterance.id, f"{utterance.place} {TOO_SHORT}")
