"""The checks that `validate` makes of transcripts, a lexicon and a language model."""

from collections import Counter

from sonorant.asr.inputs import Inputs
from sonorant.asr.training import unknown_words, with_words
from sonorant.asr.validation import Validation
from sonorant.data.corpus import Utterance
from sonorant.data.words import SENTENCE_END, SENTENCE_START, UNKNOWN, folded
from sonorant.errors import listing


def check_text(found: Validation, utterances: list[Utterance], given: Inputs) -> None:
    lexicon, removed = given.lexicon, Counter[str]()
    source = "spelled out" if given.g2p else "in the lexicon"
    phones = lexicon.phones[2:]
    found.facts.append(
        f"{len(lexicon.words) - 1} words {source}, with {len(phones)} phones: {' '.join(phones)}"
    )
    for token, count in Counter(t for u in utterances for t in u.words or ()).items():
        kept = folded("".join(lexicon.vocabulary.tokenise([token])))
        if folded(token) not in (SENTENCE_START, SENTENCE_END, "<sil>"):
            removed.update(
                {c: n * count for c, n in (Counter(folded(token)) - Counter(kept)).items()}
            )
    if removed:
        marks = listing((f"{mark} ({count}×)" for mark, count in removed.most_common()), 100)
        found.warnings.append(f"These are removed, unless the lexicon has them in a word: {marks}")
    if given.lm:
        special = (SENTENCE_START, SENTENCE_END, UNKNOWN, "<eps>", "#0", "")
        words = [word for word in given.lm.words if folded(word) not in special]
        if lost := [word for word in words if not lexicon.vocabulary.match(word)]:
            message = f"{len(lost)} words of the LM are not in the lexicon: {listing(lost)}."
            (found.warnings if len(lost) < len(words) else found.errors).append(message)
    with found.checking():
        found.warnings.extend(
            unknown_words(with_words(utterances, lexicon, found.faults), lexicon, 100)
        )
