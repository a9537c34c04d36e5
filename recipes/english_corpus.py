"""The openly licensed English that the bundled model learns from, and is tested on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sonorant_recipes.experiments import sections
from sonorant_recipes.experiments.outcome import Outcome

from sonorant.asr.model import Model
from sonorant.data.corpus import Corpus, Faults, Utterance
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Results
from sonorant.formats.arpa import read_arpa
from sonorant.formats.files import read_lines
from sonorant.formats.lexicon import read_lexicon
from sonorant.options import option
from sonorant.runtime.workspace import Workspace
from sonorant_corpora.librispeech import utterances_under

COMMON_VOICE = "commonvoice-en"
_LIBRISPEECH = ("librispeech-5h", "librispeech-speakers")
_COLUMNS = ("client_id", "path", "sentence")


@dataclass(frozen=True)
class OpenEnglish:
    """A folder with two parts of LibriSpeech and one of Common Voice, each in its own layout."""

    lexicon: str = option("", "CMUdict with stress; by default ../lexicons/cmudict.dict.gz")
    lm: str = option("", "an ARPA file; by default librispeech-5h/lm.arpa.gz")
    held_out: int = option(12, "of so many Common Voice speakers, one tests and one tunes", least=3)

    def read(self, folder: Path) -> Corpus:
        """Each speaker's name starts with that of their corpus, and a slash."""
        clips = list(_common_voice(folder / COMMON_VOICE))
        speakers = sorted({clip.speaker for clip in clips})
        testing, tuning = set(speakers[:: self.held_out]), set(speakers[1 :: self.held_out])
        train = [clip for clip in clips if clip.speaker not in testing | tuning]
        test = [clip for clip in clips if clip.speaker in testing]
        dev = [clip for clip in clips if clip.speaker in tuning]
        for name in _LIBRISPEECH:
            train += _librispeech(folder, name, "train")
            test += _librispeech(folder, name, "test")
        dev += _librispeech(folder, _LIBRISPEECH[0], "dev")
        lexicon = read_lexicon(Path(self.lexicon or folder / "../lexicons/cmudict.dict.gz"))
        lm = read_arpa(Path(self.lm or folder / _LIBRISPEECH[0] / "lm.arpa.gz"))
        return Corpus("LibriSpeech and Common Voice", train, test, lexicon, lm, dev)


def source_of(utterance: Utterance) -> str:
    """Return the name of an utterance's corpus."""
    return utterance.speaker.partition("/")[0]


def tested(model: Model, speech: Corpus, faults: Faults, workspace: Workspace) -> Results:
    """Decode the test speakers, and score those of each corpus apart."""
    faults = dict(faults)
    with workspace.timed("decode"):
        transcripts = {u.id: t for u, t in model.decode(speech.test, workspace, faults)}
    outcomes = {
        name: Outcome([u for u in speech.test if source_of(u) == name], transcripts)
        for name in (*_LIBRISPEECH, COMMON_VOICE)
    }
    figures = {name: outcome.total.as_dict() for name, outcome in outcomes.items()}
    setting = "Each row is the same model, on the test speakers of one corpus."
    parts = [sections.error_rates(outcomes, setting), sections.aligned_errors(outcomes)]
    return Results(speech.label, figures, parts, faults=faults)


def _librispeech(folder: Path, name: str, part: str) -> list[Utterance]:
    if not (utterances := utterances_under(folder / name / part)):
        raise SonorantError(f"{folder / name / part} has no .trans.txt files. Check --corpus.")
    return [Utterance(u.id, f"{name}/{u.speaker}", u.audio, u.words) for u in utterances]


def _common_voice(folder: Path) -> Iterator[Utterance]:
    """Read `validated.tsv`, whose quotation marks are part of the sentences."""
    table = folder / "validated.tsv"
    lines = read_lines(table, strip="\r\n")
    header = next(lines, (0, ""))[1].split("\t")
    for number, line in lines:
        row = dict(zip(header, line.split("\t"), strict=False))
        if not row.keys() >= set(_COLUMNS):
            raise SonorantError(f"{table}, line {number} needs the columns {', '.join(_COLUMNS)}.")
        speaker, audio = f"{COMMON_VOICE}/{row['client_id']}", folder / "clips" / row["path"]
        yield Utterance(audio.stem, speaker, str(audio.absolute()), tuple(row["sentence"].split()))
