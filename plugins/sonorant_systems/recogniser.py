"""What every bundled system trains: acoustic models, a language, a search, and a ranking."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from sonorant.data.features import Batch
from sonorant.data.hmm import Topology
from sonorant.data.lexicon import Lexicon
from sonorant.data.ngram import NGramModel
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.interfaces.exchange import GmmSystem
from sonorant.interfaces.rescoring import Combiner
from sonorant.interfaces.search import (
    Decoder,
    HasWordGraphs,
    Language,
    graph_options_of,
)
from sonorant.interfaces.systems import DecodingRequest
from sonorant.options import Settings, apply_settings, group, option, part, refuse_unknown
from sonorant_systems.acoustics import Acoustics, GivenScores
from sonorant_systems.decoding import Decoding, Rejection
from sonorant_systems.forced_alignment import align_references
from sonorant_systems.new_words import NEW_WORDS_HELP, with_new_word_rate
from sonorant_systems.ranking import RESCORING_BEAM_HELP, Ranking
from sonorant_systems.search import CompiledLanguage, Searcher, SearchOptions

_USUAL_PAUSE = 0.5  # the probability that Kaldi gives a pause between two words


@dataclass(frozen=True)
class _DecodingOptions:
    """What `--set` may change in a trained model."""

    decoder: Decoder = part("decoder", "beam", "searches")
    combiner: Combiner = part("combiner", "linear", "ranks hypotheses")
    nbest: int = option(50, "hypotheses kept for rescoring and confidences", least=1)
    rescoring_beam: float = option(0.0, RESCORING_BEAM_HELP, least=0)
    rejection: Rejection = group(Rejection)
    lm_weight: float | None = option(None, "in place of the tuned one", above=0)
    word_penalty: float | None = option(None, "in place of the tuned one")
    new_words: float | None = option(None, f"{NEW_WORDS_HELP}; auto is as trained", least=0, most=1)


@dataclass(frozen=True)
class HmmRecogniser:
    """`search` turns `acoustics` and `language` into lattices, and `ranking` picks from them.

    `held_out` has the errors on the speech that tuned the weights. `request` is what the present
    call of `decode` asks for beyond the best words.
    """

    acoustics: Acoustics
    language: CompiledLanguage
    search: SearchOptions
    ranking: Ranking
    held_out: dict[str, float] | None = None
    request: DecodingRequest = field(default_factory=DecodingRequest)
    rejection: Rejection = field(default_factory=Rejection)

    @property
    def lexicon(self) -> Lexicon:
        return self.language.lexicon

    @property
    def lm(self) -> Language:
        return self.language.lm

    @property
    def topology(self) -> Topology:
        return self.acoustics.model.topology

    @property
    def pdf_count(self) -> int:
        return self.acoustics.model.tree.state_count

    @property
    def searcher(self) -> Searcher:
        return Searcher(self.acoustics, self.language, self.search)

    def recognise(self, batch: Batch, count: int) -> list[Transcript | None]:
        return self._decoding.recognise(batch, count)

    def align(self, batch: Batch) -> list[Transcript | None]:
        if self.language.rejects_others:
            raise SonorantError(
                "A model with a grammar knows only its words. Align with the original model."
            )
        return align_references(self.searcher, batch)

    def with_settings(self, settings: Settings) -> "HmmRecogniser":
        search, ranking = self.search, self.ranking
        saved = _DecodingOptions(
            search.decoder, ranking.combiner, ranking.nbest, ranking.rescoring_beam, self.rejection
        )
        chosen = apply_settings(saved, settings)
        refuse_unknown(settings, [chosen])
        weights = {"lm_weight": chosen.lm_weight, "word_penalty": chosen.word_penalty}
        weights = {name: value for name, value in weights.items() if value is not None}
        search = replace(search, decoder=chosen.decoder, weights=replace(search.weights, **weights))
        ranking = replace(
            ranking,
            combiner=chosen.combiner,
            weights=replace(ranking.weights, **weights),
            nbest=chosen.nbest,
            rescoring_beam=chosen.rescoring_beam,
        )
        changed = replace(self, search=search, ranking=ranking, rejection=chosen.rejection)
        if chosen.new_words is not None:
            lexicon = with_new_word_rate(self.lexicon, self.lm, chosen.new_words)
            return replace(changed, language=CompiledLanguage(lexicon, self.lm))
        if graph_options_of(chosen.decoder) == graph_options_of(saved.decoder):
            return changed
        return changed.with_language(None, None)

    def with_language(self, lexicon: Lexicon | None, lm: Language | None) -> "HmmRecogniser":
        """New words stay possible, unless the change narrows the vocabulary to a chosen few."""
        lexicon, lm = lexicon or self.lexicon, lm or self.lm
        is_narrowed = _word_count(lexicon, lm) < _word_count(self.lexicon, self.lm) / 2
        is_closed = is_narrowed or not isinstance(lm, NGramModel)
        lexicon = replace(lexicon, new_words=None if is_closed else self.lexicon.new_words)
        return replace(self, language=CompiledLanguage(lexicon, lm))

    def with_graph(self) -> "HmmRecogniser":
        hclg = self.search.decoder.language_graph(self.lm, self.lexicon, self.acoustics.model)
        return replace(self, language=replace(self.language, graph=hclg))

    def with_request(self, request: DecodingRequest) -> "HmmRecogniser":
        if request.larger_lm and not isinstance(self.lm, NGramModel):
            raise SonorantError(
                "Rescoring takes the first LM's scores out. Give that too, as --lm."
            )
        if request.larger_lm and request.candidates is not None:
            raise SonorantError("Give --lattices or --rescore-lm, not both.")
        if not request.log_likelihoods:
            return replace(self, request=request)
        # The frames are scores already, so nothing can transform, adapt or rescore them.
        acoustics = Acoustics((), GivenScores(self.topology, self.acoustics.model.tree))
        ranking = replace(self.ranking, rescorers=(), weights=self.search.weights)
        return replace(self, acoustics=acoustics, ranking=ranking, request=request)

    def keeping_lattices(self) -> "HmmRecogniser":
        return replace(self, request=replace(self.request, keep_lattices=True))

    def gmm_system(self) -> GmmSystem:
        adaptation, decoder = self.acoustics.adaptation, self.search.decoder
        return GmmSystem(
            self.acoustics.transforms,
            self.acoustics.generative,
            self.lexicon,
            self.lm,
            decoder.pause if isinstance(decoder, HasWordGraphs) else _USUAL_PAUSE,
            self.search.weights,
            adaptation.unadapted if adaptation else None,
            adaptation.adapter if adaptation else None,
            is_whole=not self.ranking.rescorers,
        )

    @cached_property
    def _decoding(self) -> Decoding:
        return Decoding(self.searcher, self.ranking, self.rejection, self.request)


def _word_count(lexicon: Lexicon, lm: Language) -> int:
    return min(len(lexicon.words), len(lm.words))


def bundled(recogniser: object) -> HmmRecogniser:
    if not isinstance(recogniser, HmmRecogniser):
        raise SonorantError("This needs the model of a bundled system, such as sat.")
    return recogniser
