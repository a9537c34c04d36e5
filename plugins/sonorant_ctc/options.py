"""The options of CTC decoding."""

from dataclasses import dataclass

from sonorant.options import option


@dataclass(frozen=True)
class CtcOptions:
    """A word string scores `acoustic / lm_weight + lm - word_penalty * words`, in natural logs.

    Penalties, boosts and beams are all on the language model's scale. Without a language model,
    only boosts are added to the network's scores.
    """

    lm_weight: float = option(0.25, "higher trusts the language model more", above=0, most=1000)
    word_penalty: float = option(1.0, "higher gives fewer words", least=-100, most=100)
    unknown_penalty: float = option(
        12.0, "cost of a word outside the vocabulary, besides its letters", least=0, most=1000
    )
    letter_penalty: float = option(2.2, "cost of each letter of such a word", least=0, most=100)
    boost: tuple[str, ...] = option((), "words to favour, such as names")
    boost_weight: float = option(20.0, "bonus for each boosted word", least=0, most=100)
    beam: float = option(32.0, "wider is slower, and loses fewer good paths", above=0)
    lattice_beam: float = option(18.0, "wider gives the n-grams more words to choose", above=0)
    label_beam: float = option(21.0, "a frame's labels this far below its best are out", above=0)
    max_active: int = option(1000, "most labels alive at once; bounds the time", least=1)
