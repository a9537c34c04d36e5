"""Fits a lexicon to a model when only one of them has stress digits, as in CMUdict's `AH0`."""

from collections.abc import Container

from sonorant.data.lexicon import Lexicon, Pronunciation
from sonorant.data.variants import Phones

_DIGITS = "012"  # no stress, primary stress and secondary stress


def with_stress_of(trained: Lexicon, lexicon: Lexicon) -> list[Pronunciation]:
    """Return the entries of `lexicon`, with stress digits as the phones of `trained` have them.

    Stress is copied from the same pronunciation in `trained`. Failing that, each vowel in turn is
    stressed, and the audio chooses.
    """
    phones = set(trained.phones)
    if phones.issuperset(lexicon.phones):
        return list(lexicon.entries())
    entries = []
    for entry in lexicon.entries():
        plain = tuple(p if p in phones else _known_form(p, phones) for p in entry.phones)
        variants = [plain]
        if not phones.issuperset(plain):
            listed = trained.entries_of(trained.vocabulary.match(entry.word) or "")
            variants = [e.phones for e in listed if tuple(map(_bare, e.phones)) == plain]
        entries += [entry._replace(phones=v) for v in variants or _each_stressed(plain, phones)]
    return entries


def _bare(phone: str) -> str:
    return phone[:-1] if phone[-1] in _DIGITS else phone


def _known_form(phone: str, phones: Container[str]) -> str:
    return _bare(phone) if _bare(phone) in phones else phone


def _each_stressed(plain: Phones, phones: Container[str]) -> list[Phones]:
    """Stress each vowel that has no digit in turn, unless another has the primary stress."""

    def marked(phone: str, digits: str) -> str:
        return next((phone + d for d in ["", *digits] if phone + d in phones), phone)

    weak = tuple(marked(phone, "021") for phone in plain)
    if any(phone.endswith("1") for phone in plain):
        return [weak]
    vowels = [n for n, phone in enumerate(plain) if weak[n] != phone]
    return [(*weak[:n], marked(plain[n], "120"), *weak[n + 1 :]) for n in vowels] or [weak]
