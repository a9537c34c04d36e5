"""`sonorant score`."""

import logging
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from sonorant.api import StrPath
from sonorant.errors import SonorantError, listing
from sonorant.evaluation.nist import Rules
from sonorant.evaluation.significance import Comparison, compared
from sonorant.evaluation.timed import segment_errors, side_errors
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats.folder import read_data
from sonorant.formats.nist.ctm import read_ctm
from sonorant.formats.nist.glm import read_glm
from sonorant.formats.nist.stm import read_stm
from sonorant.formats.table import is_trn, read_table, read_transcripts

log = logging.getLogger("sonorant")
Scored = list[tuple[str, Errors]]  # the speaker and the errors of each utterance


@dataclass(frozen=True, eq=False)
class Score(Errors):
    """The total errors, each speaker's, and any comparison with another hypothesis."""

    speakers: dict[str, Errors] = field(default_factory=dict)
    comparison: Comparison | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Errors) and self.as_dict() == other.as_dict()


def score(
    reference: StrPath,
    hypothesis: StrPath,
    *,
    against: StrPath | None = None,
    glm: StrPath | None = None,
    lenient: bool = False,
    characters: bool = False,
) -> Score:
    """Count word errors as sclite does, but without letter case or punctuation.

    Both files are Kaldi's `text`, NIST's `trn` or HTK's MLF; or the hypothesis is a `ctm` and the
    reference an `stm` or `ctm`. The reference may also be transcribed DATA. An utterance without a
    hypothesis counts as deleted. `against` is a second hypothesis, for a paired test.
    """
    rules = Rules(lenient or bool(glm), read_glm(Path(glm)) if glm else None, characters)
    scored = _scored(Path(reference), Path(hypothesis), rules)
    speakers = defaultdict[str, Errors](Errors)
    for speaker, errors in scored:
        speakers[speaker] += errors
    total, comparison = sum(speakers.values(), Errors()), None
    if not total.words:
        raise SonorantError(f"{reference} has no words. Give lines of an id and then its words.")
    if against:
        pairs = scored, _scored(Path(reference), Path(against), rules)
        ours, theirs = ([errors.errors for _, errors in own] for own in pairs)
        comparison = compared(ours, theirs, [speaker for speaker, _ in scored])
    return Score(**vars(total), speakers=dict(sorted(speakers.items())), comparison=comparison)


def _has(path: Path, form: str) -> bool:
    return form in path.name.lower().split(".")


def _scored(reference: Path, hypothesis: Path, rules: Rules) -> Scored:
    if _has(reference, "stm"):
        found = segment_errors(read_stm(reference), read_ctm(hypothesis), rules)
        return [(segment.speaker, errors) for segment, errors in found]
    if _has(reference, "ctm"):
        return list(side_errors(read_ctm(reference), read_ctm(hypothesis), rules))
    if _has(hypothesis, "ctm"):
        raise SonorantError(
            f"{hypothesis} needs a reference with times. Give an .stm or .ctm file."
        )
    said, speakers = _reference(reference)
    heard, form = read_transcripts(hypothesis), "trn"
    if heard.keys() - said.keys():  # sclite ignores the case of ids
        spelt = {key.casefold(): key for key in said}
        heard = {
            key if key in said else spelt.get(key.casefold(), key): w for key, w in heard.items()
        }
    if extra := sorted(heard.keys() - said.keys()):
        raise SonorantError(
            f"{hypothesis} has utterances that {reference} lacks: {listing(extra)}. "
            "Give the reference first, and check that both use the same ids."
        )
    if missing := sorted(said.keys() - heard.keys()):
        log.warning("%s lacks %s. Their words count as deleted.", hypothesis, listing(missing))
    marked = rules != Rules() or (reference.is_file() and is_trn(reference))

    def errors(words: tuple[str, ...], other: tuple[str, ...]) -> Errors:
        if not marked:
            return count_errors(words, other)
        return rules.errors(
            rules.mapped(" ".join(words), form, "ref"), rules.mapped(" ".join(other), form, "hyp")
        )

    return [
        (speakers.get(key) or re.split("[-_]", key)[0], errors(words, heard.get(key, ())))
        for key, words in said.items()
    ]


def _reference(path: Path) -> tuple[dict[str, tuple[str, ...]], dict[str, str]]:
    """Return the words, and the speakers where those are known."""
    text = path / "text" if (path / "text").is_file() else path
    if text.is_dir():
        utterances = [u for u in read_data(path, transcripts=True) if u.words is not None]
        return {u.id: u.words or () for u in utterances}, {u.id: u.speaker for u in utterances}
    table = text.with_name("utt2spk")
    return read_transcripts(text), read_table(table) if table.exists() else {}
