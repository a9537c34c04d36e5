"""`sonorant train`."""

from collections.abc import Sequence
from dataclasses import replace

from sonorant import registry
from sonorant.api import StrPath, folder_or_temporary, optional_path, paths
from sonorant.api.arrays import AnyLexicon, Data, data_path, lexicon_path, takes_arrays
from sonorant.api.corpora import corpus_choice
from sonorant.asr.fitting import learns
from sonorant.asr.front_end import is_given
from sonorant.asr.inputs import Inputs
from sonorant.asr.model import Model
from sonorant.asr.model_training import train_model
from sonorant.asr.pronouncing import LearnedGuessing, guessing_options
from sonorant.asr.refinement import RefinementOptions
from sonorant.asr.training import log_skipped, prepare_training
from sonorant.data.corpus import Faults
from sonorant.formats.folder import Reading, read_data
from sonorant.interfaces.availability import require_packages
from sonorant.options import Settings, apply_settings, configured
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@takes_arrays
def train(
    data: Data,
    out: StrPath | None = None,
    *,
    lexicon: AnyLexicon | None = None,
    letters: StrPath | None = None,
    lm: StrPath | None = None,
    text: StrPath | Sequence[StrPath] = (),
    dev: Data | None = None,
    system: str | None = None,
    rate: int | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Model:
    """Train a recogniser, save it in the folder `out` if there is one, and return it.

    Without `lexicon`, words are spelled out, by the table `letters` if there is one. Without `lm`,
    an n-gram is made from the transcripts and any `text`. Weights are tuned on `dev`, or else on
    speakers held out of `data`. Skipped utterances are logged. Finished stages stay in `out`
    until the model is whole, so an interrupted run resumes. The model runs at `rate` Hz, or by
    default at the recordings' usual rate, up to 16 kHz. A refiner of boundaries then learns from
    the model's alignments. The default `system` is sat or, with pretrained features, tri.

    Examples:
        >>> model = sonorant.train("new", lexicon="lexicon.txt", system="mono")
        >>> model.system
        'mono'
    """
    choice, settings = corpus_choice(settings)
    guessing, settings = guessing_options(LearnedGuessing, settings)
    refinement_settings, settings = RefinementOptions.split(settings)
    refinement = RefinementOptions.of(refinement_settings)
    plugin, faults = configured("system", system or _default_system(settings), settings), Faults()
    require_packages(plugin)
    reading = Reading(tiers, allow_pipes, is_given(plugin.features))
    corpus = None
    if choice:
        corpus, utterances = choice.read(data_path(data), "train")
        faults |= corpus.faults
    else:
        utterances = read_data(data_path(data), True, faults, reading)
    reading = replace(reading, matrices=utterances[0].kind == "matrix")
    held_out = list(corpus.dev) if corpus and choice and choice.part in (None, "train") else []
    if dev:
        held_out = read_data(data_path(dev), True, faults, reading)
    files = lexicon_path(lexicon), optional_path(letters), optional_path(lm), paths(text)
    inputs = Inputs.read(utterances, *files, corpus)
    inputs = inputs.with_guesses([*utterances, *held_out], guessing)
    prepared, unusable = prepare_training(
        utterances, held_out, inputs.lexicon, inputs.lm, rate=rate
    )
    prepared = replace(prepared, text=inputs.text, guessed=tuple(inputs.guesses.variants))
    with folder_or_temporary(out) as folder, output_folder(folder, ["model.json"]) as output:
        registry.command("report-guesses")(inputs.guesses, None if out is None else output, {})
        with Workspace(folder / "training-cache", jobs, scheduler) as workspace:
            model, skipped = train_model(plugin, prepared, workspace)
            model = replace(model, refine=refinement.refine, refiner_plugin=refinement.refiner)
            model = model.with_trained_refiner(prepared.train, workspace)
        log_skipped(faults | unusable | skipped)
        model = replace(model, g2p=inputs.g2p or inputs.learned_g2p)
        if out is not None:
            model.save(folder)
        workspace.clear_cache()
    return model


def _default_system(settings: Settings) -> str:
    """Pretrained features depend little on the speaker, so SAT costs time and gains nothing."""
    features = apply_settings(registry.create("system", "sat"), settings).features
    return "tri" if learns(features) else "sat"
