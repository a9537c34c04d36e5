"""`sonorant adapt`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import AnyLexicon, Data, data_path, lexicon_path, takes_arrays
from sonorant.arguments import brief_repr
from sonorant.asr.front_end import extract_batches
from sonorant.asr.language import prepare_alignment
from sonorant.asr.model import Model
from sonorant.asr.pronouncing import Guessing, guessing_options
from sonorant.asr.recordings import open_recordings
from sonorant.asr.results import LONGEST_SECONDS
from sonorant.data.corpus import Faults, Utterance
from sonorant.errors import SonorantError
from sonorant.formats.annotations import read_tiers
from sonorant.formats.folder import Reading, read_data
from sonorant.interfaces.adaptation import CorrectionLearner, Corrections, RecogniserAdapter
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@dataclass(frozen=True)
class Adapted:
    """The new model, what it learnt from corrections, and why any utterance was left out.

    Its Gaussians were fitted to `seconds` of speech. That is 0 for other acoustic models.
    """

    model: Model
    seconds: float
    corrections: Corrections
    faults: Faults

    __repr__ = brief_repr


@takes_arrays
def adapt(
    model: StrPath | Model,
    data: Data,
    out: StrPath,
    *,
    lexicon: AnyLexicon | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Adapted:
    """Fit a model to transcribed speech, and save the result in the folder `out`.

    The `words` and `phones` tiers of corrected TextGrids teach it where boundaries belong, unless
    that fails to help on the corrections that are held out. `lexicon` helps to align `data`.

    Examples:
        >>> adapted = sonorant.adapt("trained", "new", "adapted")
        >>> adapted.seconds > 60
        True
    """
    if not isinstance(model, Model) and Path(model).resolve() == Path(out).resolve():
        raise SonorantError(f"--out would replace the model {model}. Give a new folder.")
    guessing, settings = guessing_options(Guessing, settings)
    model, folder, faults = Model.given(model).with_settings(settings), data_path(data), Faults()
    utterances = read_data(folder, True, faults, Reading(tiers, allow_pipes, model.takes_matrices))
    _require_words(utterances)
    aligner, utterances, _ = prepare_alignment(
        model, utterances, lexicon_path(lexicon), guessing, faults
    )
    recordings = open_recordings(utterances, faults, LONGEST_SECONDS)
    learn_corrections: CorrectionLearner[Model] = registry.command("learn-corrections")
    adapt_acoustics: RecogniserAdapter = registry.command("adapt-acoustics")
    with output_folder(Path(out), ["model.json"]), Workspace(jobs=jobs) as workspace:
        if aligner.refiner is None:
            aligner = replace(aligner, refine=True).with_trained_refiner(recordings, workspace)
        alignments = list(replace(aligner, refine=False).align(utterances, workspace, faults))
        if not alignments:
            raise SonorantError(
                f"Nothing in {folder} can be aligned. {next(iter(faults.values()))}"
            )
        corrections = learn_corrections(aligner, alignments, folder, workspace, faults)
        batches = extract_batches(workspace, model.front_end, recordings, faults)
        by_id = {utterance.id: transcript for utterance, transcript in alignments}
        recogniser = adapt_acoustics(model.recogniser, batches, by_id, workspace)
        if recogniser:
            model = replace(model, recogniser=recogniser, held_out=None)
        if corrections.refiner:
            model = replace(model, refine=True, refiner=corrections.refiner)
        model.save(out)
    seconds = sum(transcript.seconds for transcript in by_id.values()) if recogniser else 0.0
    return Adapted(model, seconds, corrections, faults)


def _require_words(utterances: Sequence[Utterance]) -> None:
    """Phones that were taken for a transcript would teach the model nonsense."""
    for path, audio in {u.annotation: u.audio for u in utterances if u.annotation}.items():
        if {tier.unit for tier in read_tiers(Path(path), Path(audio)) if tier.intervals} == {
            "phone"
        }:
            raise SonorantError(
                f"{path} has phones but no words. Add a tier called words, or a .txt file."
            )
