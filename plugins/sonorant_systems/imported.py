"""Makes a recogniser of GMM-HMMs that another toolkit trained."""

from dataclasses import replace

from sonorant.interfaces.exchange import GmmSystem
from sonorant.interfaces.systems import Recogniser
from sonorant.options import apply_settings
from sonorant_systems import steps
from sonorant_systems.acoustics import Acoustics, Adaptation
from sonorant_systems.options import CommonOptions, SvmOptions
from sonorant_systems.ranking import Ranking
from sonorant_systems.recogniser import HmmRecogniser, bundled
from sonorant_systems.rescorer import SCORE
from sonorant_systems.search import CompiledLanguage, SearchOptions
from sonorant_systems.training_run import TrainingRun


def assemble(gmms: GmmSystem, options: CommonOptions) -> HmmRecogniser:
    adaptation = None
    if gmms.adapter and gmms.unadapted:
        adaptation = Adaptation(gmms.adapter, gmms.model, gmms.unadapted)
    decoder = apply_settings(options.decoder, {"pause": gmms.pause})
    hclg = decoder.language_graph(gmms.lm, gmms.lexicon, gmms.model)
    return HmmRecogniser(
        Acoustics(gmms.transforms, gmms.model, adaptation),
        CompiledLanguage(gmms.lexicon, gmms.lm, hclg),
        SearchOptions(decoder, gmms.weights),
        Ranking(options.combiner, gmms.weights, options.nbest),
    )


def tune(
    run: TrainingRun, recogniser: Recogniser, options: SvmOptions, svm_weight: float | None
) -> HmmRecogniser:
    """Tune the weights on a development set, and add SVMs if they have a weight to start from."""
    hmms = bundled(recogniser)
    hmms = replace(hmms, ranking=replace(hmms.ranking, rescoring_beam=steps.rescoring_beam(run)))
    if not run.data.reusable:
        hmms = steps.tune_search(run, hmms)
    if svm_weight is None:
        return hmms
    svms = steps.train_svms(run, hmms, options)
    if not run.data.reusable:
        return steps.tune_combination(run, hmms, svms, options.combine)
    # The GMMs have probably trained on the part that we hold out, so tuning on it would trust them
    # too much. The SVMs keep the weight that they were given.
    start = svms.start_weights
    extra = {name: weight * svm_weight / start[SCORE] for name, weight in start.items()}
    weights = replace(hmms.ranking.weights, extra=extra)
    return replace(hmms, ranking=replace(hmms.ranking, rescorers=(svms,), weights=weights))
