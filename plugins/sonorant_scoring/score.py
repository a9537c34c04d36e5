"""The work of `sonorant score`: pairs references with hypotheses, by id or by time."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sonorant.errors import SonorantError, listing
from sonorant.evaluation.scores import Comparison, Score
from sonorant.evaluation.wer import Errors, count_errors_in_pairs
from sonorant.formats.folder import is_data, read_transcribed
from sonorant.formats.nist.ctm import TimedWord
from sonorant.formats.nist.stm import read_stm
from sonorant.formats.table import read_table
from sonorant.formats.transcripts import Transcripts, read_transcript_file
from sonorant_scoring.ctm import read_ctm
from sonorant_scoring.glm import read_glm
from sonorant_scoring.in_memory import Texts, path_or_texts, require_pairable
from sonorant_scoring.rules import Rules
from sonorant_scoring.significance import compared
from sonorant_scoring.timed import segment_errors, side_errors

log = logging.getLogger("sonorant")
Scored = list[tuple[str, Errors]]  # the speaker and the errors of each utterance


class _Reference(NamedTuple):
    path: Path | Texts
    transcripts: Transcripts
    speakers: dict[str, str]  # by utterance id, where they are known


def score(
    reference: Any,
    hypothesis: Any,
    *,
    against: Any,
    glm: Path | None,
    lenient: bool,
    characters: bool,
) -> Score:
    rules = Rules(lenient or bool(glm), read_glm(glm) if glm else None, characters)
    reference = path_or_texts("reference", reference)
    scorer = _scorer(reference, rules)
    scored = scorer(path_or_texts("hypothesis", hypothesis))
    speakers = dict(_by_speaker(scored))
    total = sum(speakers.values(), Errors())
    if not total.words:
        raise SonorantError(f"{reference} has no words. Give lines of an id and then its words.")
    comparison = None
    if against is not None:
        comparison = _comparison(scored, scorer(path_or_texts("against", against)))
    return Score(**vars(total), speakers=speakers, comparison=comparison)


def _comparison(first: Scored, second: Scored) -> Comparison:
    if [name for name, _ in first] != [name for name, _ in second]:
        # Two CTMs may be cut at different pauses, so only whole channels can be paired.
        first, second = _by_speaker(first), _by_speaker(second)
    return compared(
        [errors.errors for _, errors in first],
        [errors.errors for _, errors in second],
        [speaker for speaker, _ in first],
    )


def _by_speaker(scored: Scored) -> Scored:
    totals = defaultdict[str, Errors](Errors)
    for speaker, errors in scored:
        totals[speaker] += errors
    return sorted(totals.items())


def _has_form(path: Path, form: str) -> bool:
    return form in path.name.lower().split(".")


def _timed_words(hypothesis: Path | Texts) -> list[TimedWord]:
    if isinstance(hypothesis, Texts):
        raise SonorantError(f"The reference has times, so {hypothesis} must be a ctm file.")
    return read_ctm(hypothesis)


def _scorer(reference: Path | Texts, rules: Rules) -> Callable[[Path | Texts], Scored]:
    """Read the reference, and return a function that scores hypotheses against it."""
    if isinstance(reference, Texts):
        in_memory = _Reference(reference, Transcripts(reference.tokens), reference.speakers)
        return partial(_utterance_errors, in_memory, rules)
    if _has_form(reference, "stm"):
        segments = read_stm(reference)
        return lambda path: [
            (segment.speaker, errors)
            for segment, errors in segment_errors(segments, _timed_words(path), rules)
        ]
    if _has_form(reference, "ctm"):
        words = read_ctm(reference)
        return lambda path: list(side_errors(words, _timed_words(path), rules))
    return partial(_utterance_errors, _read_reference(reference), rules)


def _read_reference(path: Path) -> _Reference:
    text = path / "text" if (path / "text").is_file() else path
    if is_data(text):
        utterances = read_transcribed(path)
        transcripts = Transcripts({u.id: u.words or () for u in utterances})
        return _Reference(path, transcripts, {u.id: u.speaker for u in utterances})
    utt2spk = text.with_name("utt2spk")
    return _Reference(
        path, read_transcript_file(text), read_table(utt2spk) if utt2spk.exists() else {}
    )


def _utterance_errors(reference: _Reference, rules: Rules, path: Path | Texts) -> Scored:
    require_pairable(reference.path, path)
    hypotheses = _read_hypotheses(path, reference)
    references = reference.transcripts.tokens
    pairs = [(tokens, hypotheses.get(key, ())) for key, tokens in references.items()]
    if rules.lenient or reference.transcripts.is_trn:
        errors = [
            rules.errors(
                rules.mapped(" ".join(tokens), "trn", "ref"),
                rules.mapped(" ".join(hypothesis), "trn", "hyp"),
            )
            for tokens, hypothesis in pairs
        ]
    else:
        errors = count_errors_in_pairs(pairs, rules.characters)
    speakers = (reference.speakers.get(key) or re.split("[-_]", key)[0] for key in references)
    return list(zip(speakers, errors, strict=True))


def _read_hypotheses(path: Path | Texts, reference: _Reference) -> dict[str, tuple[str, ...]]:
    """Return the tokens of each hypothesis, under the reference's spelling of its id."""
    if isinstance(path, Path) and _has_form(path, "ctm"):
        raise SonorantError(f"{path} needs a reference with times. Give an .stm or .ctm file.")
    ids = reference.transcripts.tokens.keys()
    by_lower_case = {key.casefold(): key for key in ids}  # sclite ignores the case of ids.
    listed = path if isinstance(path, Texts) else read_transcript_file(path, ids)
    hypotheses = {
        key if key in ids else by_lower_case.get(key.casefold(), key): tokens
        for key, tokens in listed.tokens.items()
    }
    if extra := sorted(hypotheses.keys() - ids):
        raise SonorantError(
            f"{path} has utterances that {reference.path} lacks: {listing(extra)}. "
            "Give the reference first, and check that both use the same ids."
        )
    if missing := sorted(ids - hypotheses.keys()):
        log.warning("%s lacks %s. Their words count as deleted.", path, listing(missing))
    return hypotheses
