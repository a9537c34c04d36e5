"""The groups of options that several systems share. A group's keys have no prefix in `--set`."""

from dataclasses import dataclass

from sonorant.interfaces.acoustics import AcousticTrainer, Projection, SpeakerAdapter
from sonorant.interfaces.features import FeatureExtractor, FeatureTransform
from sonorant.interfaces.rescoring import Calibrator, Classifier, Combiner, SegmentFeatures
from sonorant.interfaces.search import Decoder, LanguageModelTrainer
from sonorant.options import option, part
from sonorant_systems.new_words import NEW_WORDS_HELP
from sonorant_systems.ranking import RESCORING_BEAM_HELP
from sonorant_systems.rescorer import Segmentation

LATTICE_RESCORING_BEAM = 6.0
_UNADAPTED_HELP = "share of the speech that the network learns without speaker adaptation"


@dataclass(frozen=True)
class CommonOptions:
    """What every system has: a front end, monophones to start from, and a search."""

    features: FeatureExtractor = part("features", "mfcc", "the front end")
    normalise: FeatureTransform = part("transform", "cmvn", "applied to the front end's output")
    deltas: FeatureTransform = part("transform", "deltas", "adds dynamics for mono and tri")
    mono: AcousticTrainer = part("acoustic-model", "monophones", "the first model")
    lm: LanguageModelTrainer = part("language-model", "kneser-ney", "used when no LM is given")
    decoder: Decoder = part("decoder", "beam", "aligns and searches")
    combiner: Combiner = part("combiner", "linear", "tunes the weights and ranks hypotheses")
    first_lm_weight: float = option(12.0, "where tuning starts; sharper models need more", above=0)
    nbest: int = option(50, "hypotheses kept for tuning, rescoring and confidences", least=1)
    rescoring_beam: float | None = option(
        None,
        f"{RESCORING_BEAM_HELP}; auto is {LATTICE_RESCORING_BEAM:g} if utterances are long",
        least=0,
    )
    learn_lexicon: bool = option(True, "weigh pronunciations by their use in the training data")
    new_words: float | None = option(
        None, f"{NEW_WORDS_HELP}; auto estimates it from the transcripts", least=0, most=1
    )


@dataclass(frozen=True)
class SatOptions:
    """LDA and MLLT, speaker-adaptive training, and the first pass that decoding adapts from.

    `lda` and `sat` are the trainers of those models, and `rough` is the first-pass decoder.
    """

    splice: FeatureTransform = part("transform", "splice", "widens frames for the projection")
    projection: Projection = part("projection", "lda-mllt", "narrows them again")
    lda: AcousticTrainer = part("acoustic-model", "triphones", "the model on projected frames")
    adapter: SpeakerAdapter = part("adapter", "fmllr", "fits each speaker to the model")
    sat: AcousticTrainer = part("acoustic-model", "triphones", "the model on adapted frames")
    rough: Decoder = part(
        "decoder",
        "beam",
        "the first pass, which finds the words to adapt to",
        beam=12.0,
        lattice_beam=0.0,
        max_active=800,
    )


@dataclass(frozen=True)
class SvmOptions:
    """The segmental SVMs of a hybrid system, and how their scores rank the hypotheses."""

    segments: SegmentFeatures = part("segments", "regions", "makes a vector of each segment")
    classifier: Classifier = part("classifier", "svc", "scores the vectors for each phone")
    calibrator: Calibrator = part("calibrator", "sigmoid", "turns the scores into posteriors")
    segmentation: Segmentation = option(
        "own", "score each hypothesis on its own segments, or on the first's"
    )
    combine: bool = option(True, "add the HMM's score to the SVMs'")
    rivals: int = option(10, "hypotheses that supply wrong segments to train on", least=0)
    examples: int = option(40_000, "most segments to train on; time grows as the square", least=10)
    resegment: int = option(0, "times that the SVMs move boundaries and train again", least=0)
    priors: float | None = option(
        None, "power of the phone priors that divide the posteriors; auto suits the search", least=0
    )
    word_svms: int = option(150, "this many common words get an SVM too, in N-best lists", least=0)
    word_segments: SegmentFeatures = part(
        "segments", "regions", "makes a vector of each word", proportions=(1.0,) * 5
    )
    word_classifier: Classifier = part(
        "classifier", "svc", "gives each word's margin", within_classes=True
    )


@dataclass(frozen=True)
class NetworkOptions:
    """The neural networks that join the GMMs in the search."""

    network: AcousticTrainer = part("acoustic-model", "network", "joins the adapted model")
    speeds: tuple[float, ...] = option(
        (0.9, 1.1), "the network also trains on the speech at these speeds", least=0.5, most=2
    )
    noisy_speeds: tuple[float, ...] = option(
        (), "and at these, with synthetic noise and reverberation", least=0.5, most=2
    )
    unadapted_share: float = option(0.0, _UNADAPTED_HELP, least=0, most=1)
    adaptations: int = option(2, "times that decoding adapts and searches again", least=1, most=9)


@dataclass(frozen=True)
class TdnnOptions(NetworkOptions):
    """The same options, with the defaults that suit a time-delay network."""

    network: AcousticTrainer = part("acoustic-model", "tdnn", "joins the adapted model")
    noisy_speeds: tuple[float, ...] = option(
        (0.95, 1.05), "and at these, with synthetic noise and reverberation", least=0.5, most=2
    )
    unadapted_share: float = option(0.15, _UNADAPTED_HELP, least=0, most=1)
    adaptations: int = option(1, "times that decoding adapts and searches again", least=1, most=9)
