"""`sonorant decode`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.api import StrPath
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.experiment import outputs
from sonorant.experiment.extraction import Faults
from sonorant.experiment.model import Model
from sonorant.experiment.workspace import Workspace
from sonorant.formats.arpa import read_arpa
from sonorant.formats.ctm import timed_words, write_ctm
from sonorant.formats.files import write_lines
from sonorant.formats.folder import read_data
from sonorant.formats.lexicon import read_lexicon
from sonorant.formats.table import write_transcripts
from sonorant.options import Settings

MOST_HYPOTHESES = 10_000


@dataclass(frozen=True)
class Decoded:
    """By utterance id: each transcript, and the reason for each that is missing."""

    transcripts: dict[str, Transcript]
    faults: Faults


def decode(
    model: StrPath | Model,
    data: StrPath,
    out: StrPath,
    *,
    lexicon: StrPath | None = None,
    lm: StrPath | None = None,
    nbest: int | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Decoded:
    """Write `out/text`, `out/ctm` and, with `nbest`, that many hypotheses each in `out/nbest`.

    `lexicon` and `lm` replace the model's own.
    """
    if nbest is not None and not 1 <= nbest <= MOST_HYPOTHESES:
        raise SonorantError(f"--nbest must be from 1 to {MOST_HYPOTHESES}, not {nbest}.")
    model = model if isinstance(model, Model) else Model.load(model)
    utterances, folder, faults = read_data(Path(data)), Path(out), Faults()
    recogniser = model.recogniser.with_settings(settings or {})
    if lexicon or lm:
        words = read_lexicon(Path(lexicon), recogniser.lexicon.phones) if lexicon else None
        recogniser = recogniser.with_language(words, read_arpa(Path(lm)) if lm else None)
    outputs.claim(folder, ["text", "ctm", *["nbest"] * bool(nbest)])
    model = replace(model, recogniser=recogniser)
    with Workspace(jobs=jobs) as workspace, workspace.timed("decode"):
        results = list(model.decode(utterances, workspace, faults, nbest or 1))
    transcripts = {utterance.id: transcript for utterance, transcript in results}
    write_transcripts(folder / "text", {key: said.words for key, said in transcripts.items()})
    write_ctm(folder / "ctm", timed_words(results))
    if nbest:
        write_lines(folder / "nbest", _nbest_lines(transcripts, nbest))
    elif "nbest" in outputs.claimed(folder):
        (folder / "nbest").unlink(missing_ok=True)
    return Decoded(transcripts, faults)


def _nbest_lines(transcripts: dict[str, Transcript], count: int) -> Iterator[str]:
    """Yield `id rank total acoustic lm words`, with natural log scores."""
    for key, said in sorted(transcripts.items()):
        scores = (
            said.nbest.totals(said.weights),
            said.nbest.scores["acoustic"],
            said.nbest.scores["lm"],
        )
        for n, words in enumerate(said.nbest.words[:count]):
            yield " ".join([key, str(n + 1), *(f"{values[n]:.3f}" for values in scores), *words])
