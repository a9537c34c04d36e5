"""The lexicon and the language model that training takes, from whatever the user has of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from sonorant.asr.language import extended
from sonorant.data.corpus import Utterance
from sonorant.data.grapheme_g2p import GraphemeG2p
from sonorant.data.lexicon import Lexicon
from sonorant.errors import SonorantError
from sonorant.formats.folder import read_sentences
from sonorant.formats.language import read_any_lexicon, read_any_lm
from sonorant.formats.letters import read_letters
from sonorant.interfaces.search import Language


@dataclass(frozen=True)
class Inputs:
    """`g2p` made the words that no lexicon gave. `text` has more sentences for an LM."""

    lexicon: Lexicon
    g2p: GraphemeG2p | None
    lm: Language | None
    text: list[tuple[str, ...]]

    @classmethod
    def read(
        cls,
        utterances: Sequence[Utterance],
        lexicon: Path | None,
        letters: Path | None,
        lm: Path | None,
        text: Sequence[Path] = (),
    ) -> "Inputs":
        if lm and text:
            raise SonorantError(
                "--text is for the LM that training makes. Leave out --lm or --text."
            )
        language = read_any_lm(lm) if lm else None
        sentences = [sentence for path in text for sentence in read_sentences(path)]
        g2p = read_letters(letters) if letters else None if lexicon else GraphemeG2p()
        spoken = [token for utterance in utterances for token in utterance.words or ()]
        if not spoken:
            raise SonorantError(
                f"No recording has a transcript, such as {utterances[0].audio}. "
                "Put a .txt, .lab, .TextGrid or .eaf file beside each, or lines in `text`."
            )
        words = read_any_lexicon(lexicon) if lexicon else (g2p or GraphemeG2p()).lexicon(spoken)
        if g2p:
            tokens = dict.fromkeys(chain(spoken, *sentences, language.words if language else ()))
            unknown = (token for token in tokens if not words.vocabulary.match(token))
            words = extended(words, g2p.entries(unknown, words.phones))
        return cls(
            words, g2p, language, list(filter(None, map(words.vocabulary.tokenise, sentences)))
        )
