"""The lexicon and the language model that training takes, from whatever the user has of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from sonorant.asr.language import with_spelled_words
from sonorant.asr.pronouncing import Guesses, LearnedGuessing, Pronouncer
from sonorant.data.corpus import Corpus, Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon
from sonorant.errors import SonorantError
from sonorant.formats.folder import read_sentences
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.letters import read_letters
from sonorant.interfaces.g2p import G2p
from sonorant.interfaces.search import Language


@dataclass(frozen=True)
class Inputs:
    """`text` has more sentences for an LM.

    Words that no lexicon gave were spelled by `g2p`, or else are the `guesses`, which came from
    `learned_g2p` and from reading numerals aloud.
    """

    lexicon: Lexicon
    g2p: GraphemeG2p | None
    lm: Language | None
    text: list[tuple[str, ...]]
    learned_g2p: G2p | None = None
    guesses: Guesses = field(default_factory=Guesses)

    @classmethod
    def read(
        cls,
        utterances: Sequence[Utterance],
        lexicon: Path | None,
        letters: Path | None,
        lm: Path | None,
        text: Sequence[Path] = (),
        corpus: Corpus | None = None,
    ) -> "Inputs":
        """Read the user's files. A `corpus` supplies what they do not."""
        if lm and text:
            raise SonorantError(
                "--text is for the LM that training makes. Leave out --lm or --text."
            )
        return cls.of(
            utterances,
            read_any_lexicon(lexicon) if lexicon else corpus.lexicon if corpus else None,
            read_letters(letters) if letters else corpus.g2p if corpus else None,
            read_any_lm(lm) if lm else corpus.lm if corpus and not text else None,
            [sentence for path in text for sentence in read_sentences(path)],
        )

    @classmethod
    def of(
        cls,
        utterances: Sequence[Utterance],
        lexicon: Lexicon | None,
        letters: GraphemeG2p | None,
        lm: Language | None,
        sentences: Sequence[Sequence[str]] = (),
    ) -> "Inputs":
        """Spell out any words that need it, by `letters` or else letter by letter."""
        transcripts = [utterance.words for utterance in utterances if utterance.words]
        if not transcripts:
            raise SonorantError(
                f"No recording has a transcript, such as {utterances[0].audio}. "
                "Put a .txt, .lab, .TextGrid or .eaf file beside each, or lines in `text`."
            )
        g2p = letters
        if lexicon is None:
            g2p = letters or GraphemeG2p()
            lexicon = g2p.lexicon(chain.from_iterable(transcripts))
        if g2p:
            lm_words = ([word] for word in lm.words) if lm else ()
            lexicon = with_spelled_words(lexicon, g2p, chain(transcripts, sentences, lm_words))
        tokenised = map(lexicon.vocabulary.tokenise, sentences)
        return cls(lexicon, g2p, lm, [sentence for sentence in tokenised if sentence])

    def with_guesses(self, utterances: Sequence[Utterance], options: LearnedGuessing) -> "Inputs":
        """Learn a G2P from the lexicon, and add the transcripts' unknown words to the lexicon."""
        if self.g2p or not options.guess:
            return self
        entries = list(self.lexicon.entries())
        g2p = options.g2p.train(entries)
        lexicon = self.lexicon
        texts = [utterance.words or () for utterance in utterances]
        # Most transcripts have only listed words, and it saves time to pass over those.
        tokens = set(chain.from_iterable(texts))
        listed = {token for token in tokens if token.isalpha() and lexicon.vocabulary.match(token)}
        texts = [text for text in texts if not listed.issuperset(text)]
        guesses = Pronouncer(lexicon, g2p, options).pronounce(texts).guesses
        if guesses.variants:
            added = guesses.entries()
            if "".join(filter(str.isalpha, lexicon.words)).isupper():
                added = [entry._replace(word=entry.word.upper()) for entry in added]
            lexicon = Lexicon.build([*entries, *added], lexicon.phones)
        return replace(self, lexicon=lexicon, learned_g2p=g2p, guesses=guesses)
