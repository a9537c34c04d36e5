"""The steps of training, in the order in which systems and recipes call them.

Each step takes what an earlier one returned, and returns something new. Its result is cached, so
systems that begin alike share the work, and an interrupted run resumes.

    train_monophones → train_triphones → train_lda_mllt → train_sat      acoustic models
    build_recogniser → tune_search                                        HCLG and its weights
    train_networks, train_svms → tune_combination                         further scores
    retrain_with_held_out                                                 the final model
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Batch
from sonorant.data.graph import SearchGraph
from sonorant.data.lattice import Weights
from sonorant.data.lexicon import Lexicon
from sonorant.formats import storage
from sonorant.interfaces.acoustics import AcousticModel, AcousticTrainer
from sonorant.interfaces.search import Decoder, Language
from sonorant.runtime.disk_list import DiskList
from sonorant.runtime.workspace import Workspace
from sonorant_systems import acoustic_training
from sonorant_systems.acoustics import Acoustics
from sonorant_systems.decoding import Rejection
from sonorant_systems.forced_alignment import align_references
from sonorant_systems.language_training import final_lm, tuning_lm, with_learnt_new_words
from sonorant_systems.options import LATTICE_RESCORING_BEAM, NetworkOptions, SatOptions, SvmOptions
from sonorant_systems.pronunciations import learnt_lexicon
from sonorant_systems.ranking import Ranking
from sonorant_systems.recogniser import HmmRecogniser
from sonorant_systems.rescorer import SegmentRescorer
from sonorant_systems.search import CompiledLanguage, Searcher, SearchOptions
from sonorant_systems.speech_detection import sounds_like_speech
from sonorant_systems.svm_training import SegmentLearner, WordLearner, train_rescorer
from sonorant_systems.training_run import TrainingRun
from sonorant_systems.tuning import some_batches, tuned_ranking

T = TypeVar("T")

_MOST_MISMATCH = 1.0  # above this score, a transcript is probably wrong
_SAMPLE_FRAMES = 30_000
_LONG_UTTERANCE_WORDS = 10  # above this mean length, an N-best list misses most competitors
# Paths in a lattice often differ in their number of phones, and posteriors alone favour the one
# with fewer. So lattices need the phone priors at full strength.
_LIST_PRIOR_POWER, _LATTICE_PRIOR_POWER = 0.3, 1.0


def train_monophones(run: TrainingRun) -> Acoustics:
    """Train monophones from a flat start, on normalised features with deltas."""
    transforms = run.options.normalise, run.options.deltas
    batches = run.train_batches()
    return run.stage("mono", acoustic_training.flat_start, batches, run.options.mono, transforms)


def train_triphones(run: TrainingRun, previous: Acoustics, trainer: AcousticTrainer) -> Acoustics:
    """Grow a context tree from the alignments of `previous`, and train its tied states."""
    return train_from_alignments(run, previous, trainer, "tri")


def train_from_alignments(
    run: TrainingRun, previous: Acoustics, trainer: AcousticTrainer, name: str
) -> Acoustics:
    """Train any kind of model on the features and alignments of `previous`."""
    return run.stage(name, acoustic_training.retrain, run.train_batches(), trainer, previous)


def train_lda_mllt(run: TrainingRun, previous: Acoustics, options: SatOptions) -> Acoustics:
    """Splice frames in place of deltas, project them, and train triphones on the result."""
    splicing = run.options.normalise, options.splice
    inputs = options.lda, previous, splicing, options.projection
    return run.stage("lda", acoustic_training.project, run.train_batches(), *inputs)


def train_sat(run: TrainingRun, previous: Acoustics, options: SatOptions) -> Acoustics:
    """Train triphones on features that fMLLR has adapted to each speaker."""
    inputs = options.sat, previous, options.adapter
    return run.stage("sat", acoustic_training.adapt, run.train_batches(), *inputs)


def find_mismatched(run: TrainingRun, acoustics: Acoustics) -> set[str]:
    """Return the ids of the training utterances that `align` would flag, or could not align."""
    language = CompiledLanguage(run.data.lexicon, tuning_lm(run))
    searcher = Searcher(acoustics, language, SearchOptions(run.options.decoder, Weights()))

    def mismatched(batch: Batch) -> list[str]:
        pairs = zip(batch.utterances, align_references(searcher, batch), strict=True)
        return [u.id for u, alignment in pairs if not alignment or alignment.doubt > _MOST_MISMATCH]

    with run.workspace.timed("find mismatches"):
        return set(chain.from_iterable(run.workspace.map(mismatched, run.train_batches())))


def build_recogniser(
    run: TrainingRun, acoustics: Acoustics, first_pass: Decoder | None = None
) -> HmmRecogniser:
    """Learn pronunciation probabilities, a language model and new words, and compile HCLG.

    `first_pass` is a faster decoder for the search that only serves speaker adaptation.
    """
    options, lexicon = run.options, run.data.lexicon
    if options.learn_lexicon:
        lexicon = run.stage("lexicon", learnt_lexicon, run.train_batches(), acoustics)
    lm = tuning_lm(run)
    lexicon = with_learnt_new_words(run, lexicon, lm)
    weights = Weights(options.first_lm_weight)
    sample = some_batches(run.train_batches(), _SAMPLE_FRAMES)
    return HmmRecogniser(
        acoustics,
        _compiled_language(run, lexicon, lm, acoustics.model),
        SearchOptions(options.decoder, weights, first_pass),
        Ranking(options.combiner, weights, options.nbest, rescoring_beam(run)),
        rejection=Rejection(reject_music=sounds_like_speech(sample)),
    )


def tune_search(run: TrainingRun, recogniser: HmmRecogniser) -> HmmRecogniser:
    """Choose the LM weight and the word penalty on held-out speech, and search with them."""
    tuned = _with_tuned_ranking(run, recogniser)
    return replace(tuned, search=replace(tuned.search, weights=tuned.ranking.weights))


def choose_recogniser(tuned: Sequence[HmmRecogniser]) -> HmmRecogniser:
    """Return the first recogniser, unless another makes clearly fewer errors on held-out speech."""
    errors = [(recogniser.held_out or {}).get("errors", 0) for recogniser in tuned]
    noise = math.sqrt(errors[0])  # a count of errors varies by about its square root
    return tuned[errors.index(min(errors))] if min(errors) < errors[0] - noise else tuned[0]


def train_networks(run: TrainingRun, hmms: HmmRecogniser, options: NetworkOptions) -> HmmRecogniser:
    """Train networks on the GMMs' alignments of perturbed speech, and search with both."""
    batches = run.with_copies([run.data.train], options)
    inputs = options.network, hmms.acoustics, options.unadapted_share, None
    acoustics = run.stage("network", acoustic_training.train_beside, batches, *inputs)
    search = replace(hmms.search, adaptations=options.adaptations)
    return replace(hmms, acoustics=acoustics, search=search)


def train_svms(run: TrainingRun, hmms: HmmRecogniser, options: SvmOptions) -> SegmentRescorer:
    """Train a classifier for each phone on aligned segments. Held-out speech calibrates it.

    Common words get one too, if hypotheses are rescored as lists and on their own segments.
    """
    words = None
    if options.word_svms and options.segmentation == "own" and not hmms.ranking.rescoring_beam:
        parts = options.word_segments, options.word_classifier
        words = WordLearner(*parts, options.word_svms, options.examples // 2)
    learner = SegmentLearner(
        options.segments,
        options.classifier,
        options.calibrator,
        options.rivals,
        options.examples,
        options.resegment,
        words,
    )
    speech = run.train_batches(), run.held_out_batches()
    svms = run.workspace.stage("train SVMs", train_rescorer, learner, hmms, *speech)
    power = options.priors
    if power is None:
        power = _LATTICE_PRIOR_POWER if hmms.ranking.rescoring_beam else _LIST_PRIOR_POWER
    return replace(svms, segmentation=options.segmentation, log_priors=power * svms.log_priors)


def tune_combination(
    run: TrainingRun, hmms: HmmRecogniser, svms: SegmentRescorer, with_hmm_scores: bool = True
) -> HmmRecogniser:
    """Let the SVMs rescore the HMMs' hypotheses, with weights chosen on held-out speech."""
    lm_weight = hmms.ranking.weights.lm_weight if with_hmm_scores else None
    start = replace(hmms.ranking.weights, lm_weight=lm_weight, extra=svms.start_weights)
    # A lattice has no first hypothesis whose segmentation the others could share.
    beam = hmms.ranking.rescoring_beam if svms.segmentation == "own" else 0.0
    ranking = replace(hmms.ranking, rescorers=(svms,), weights=start, rescoring_beam=beam)
    return _with_tuned_ranking(run, replace(hmms, ranking=ranking))


def retrain_with_held_out(
    run: TrainingRun,
    recogniser: HmmRecogniser,
    trainer: AcousticTrainer,
    networks: NetworkOptions | None = None,
) -> HmmRecogniser:
    """Now that the weights are tuned, let the acoustic and language models learn all the data.

    `trainer` is the one that made the GMMs. A user's own development set is never trained on.
    """
    if not run.data.reusable:
        return with_final_language(run, recogniser)
    name, tuned = "on held-out part", recogniser.acoustics
    gmms = replace(tuned, model=tuned.generative) if networks else tuned
    batches = DiskList.joined([run.train_batches(), run.held_out_batches()])
    acoustics = run.stage(name, acoustic_training.refit, batches, trainer, gmms)
    if networks:
        batches = run.with_copies([run.data.train, run.data.held_out], networks)
        inputs = networks.network, acoustics, networks.unadapted_share, tuned.model
        acoustics = run.stage(name, acoustic_training.train_beside, batches, *inputs)
    return with_final_language(run, replace(recogniser, acoustics=acoustics))


def with_final_language(run: TrainingRun, recogniser: HmmRecogniser) -> HmmRecogniser:
    """Let the LM learn the sentences that were kept from it for tuning, and compile HCLG again."""
    lm = final_lm(run)
    if lm is recogniser.lm or storage.digest(lm) == storage.digest(recogniser.lm):
        return recogniser
    language = _compiled_language(run, recogniser.lexicon, lm, recogniser.acoustics.model)
    return replace(recogniser, language=language)


def in_half_precision(value: T) -> T:
    """Round the float32 arrays of a model or an LM, so that they are saved in half the space."""
    arrays: list[Array] = []
    contents = storage.encode(value, arrays)
    rounded = (a.astype("f2").astype("f4") if a.dtype == np.float32 else a for a in arrays)
    return storage.decode(contents, {f"arr_{n}": array for n, array in enumerate(rounded)})


def rescoring_beam(run: TrainingRun) -> float:
    """Return the beam of the lattices that rescorers see, or 0 if N-best lists will do."""
    if run.options.rescoring_beam is not None:
        return run.options.rescoring_beam
    lengths = [len(utterance.words or ()) for utterance in run.data.train.utterances]
    return LATTICE_RESCORING_BEAM if np.mean(lengths) > _LONG_UTTERANCE_WORDS else 0.0


def _with_tuned_ranking(run: TrainingRun, recogniser: HmmRecogniser) -> HmmRecogniser:
    held_out = run.held_out_batches()
    ranking, errors = run.workspace.stage("tune weights", tuned_ranking, recogniser, held_out)
    return replace(recogniser, ranking=ranking, held_out=errors)


def _compiled_language(
    run: TrainingRun, lexicon: Lexicon, lm: Language, model: AcousticModel
) -> CompiledLanguage:
    hclg = run.workspace.stage("compile graph", _hclg, run.options.decoder, lm, lexicon, model)
    return CompiledLanguage(lexicon, lm, hclg)


def _hclg(
    _: Workspace, decoder: Decoder, lm: Language, lexicon: Lexicon, model: AcousticModel
) -> SearchGraph:
    return decoder.language_graph(lm, lexicon, model)
