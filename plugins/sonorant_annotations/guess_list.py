"""`guessed.dict`, a lexicon of guessed pronunciations whose comments help to check them."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from itertools import chain, count

from sonorant.asr.pronouncing import Guesses
from sonorant.data.transcript import Transcript
from sonorant.data.variants import Phones
from sonorant.data.words import folded
from sonorant.formats.files import read_lines, write_lines
from sonorant.runtime.outputs import OutputFolder
from sonorant_annotations.earlier_runs import other_recordings
from sonorant_annotations.spoken_words import phones_by_word

_NOT_HEADWORDS = ("#", ";;", "//")  # A line that starts in this way is a comment.

log = logging.getLogger("sonorant")


def report_guesses(
    guesses: Guesses, output: OutputFolder | None, alignments: Mapping[str, Transcript]
) -> None:
    """List the guesses in `guessed.dict`, or beside it if the user has corrected that.

    Without an `output` folder they are only named. Training has no `alignments` to give.
    """
    if output is None:
        if guesses.variants:
            message = "Guessed how to say %s. Give any corrections as `lexicon`."
            log.warning(message, guesses.summary())
        return
    lists = [name for name in output.written if fnmatch(name, "guessed*.dict")]
    lines = list(_lines(guesses, _choices(guesses, alignments)))
    if other_recordings(output, {t.utterance.source for t in alignments.values() if t.utterance}):
        earlier = chain.from_iterable(_unedited_lines(output, name) for name in lists)
        lines += [line for line in earlier if line.split()[0] not in guesses.variants]
    names = chain(["guessed.dict"], (f"guessed-{n}.dict" for n in count(2)))
    name = next(name for name in names if not output.reason_to_keep(name))
    if lines:
        write_lines(output.path / name, lines)
    output.discard(other for other in lists if other != name or not lines)
    if lines and guesses.variants:
        message = "Guessed how to say %s. Check %s, and give any corrections with --lexicon."
        log.warning(message, guesses.summary(), output.path / name)


def _unedited_lines(output: OutputFolder, name: str) -> list[str]:
    if output.reason_to_keep(name) or not (output.path / name).exists():
        return []
    return [line for _, line in read_lines(output.path / name)]


def _choices(guesses: Guesses, alignments: Mapping[str, Transcript]) -> dict[str, Counter[Phones]]:
    """Count how often the audio chose each variant of each guessed word."""
    choices = defaultdict[str, Counter[Phones]](Counter)
    for transcript in alignments.values():
        words = list(map(folded, transcript.words))
        if guesses.variants.keys().isdisjoint(words):
            continue
        spoken = phones_by_word(transcript, transcript.phone_names)
        for word, phones in zip(words, spoken, strict=True):
            if word in guesses.variants:
                choices[word][tuple(phone.text for phone in phones)] += 1
    return choices


def _lines(guesses: Guesses, choices: Mapping[str, Counter[Phones]]) -> Iterator[str]:
    for word in dict.fromkeys(entry.word for entry in guesses.entries()):
        if word.startswith(_NOT_HEADWORDS):
            continue
        chosen = choices.get(word, Counter())
        for phones in _worth_checking(guesses, word, chosen):
            reading = guesses.readings.get((word, phones))
            remarks = [" ".join(reading)] if reading else []
            if chosen[phones]:
                remarks.append(f"chosen {chosen[phones]} of {chosen.total()}")
            comment = f"  # {'; '.join(remarks)}" if remarks else ""
            yield f"{word}\t{' '.join(phones)}{comment}"


def _worth_checking(guesses: Guesses, word: str, chosen: Counter[Phones]) -> list[Phones]:
    """Return the variants that the audio chose, the commonest first, and then the other guesses.

    A numeral has too many readings to check, so the rest are left out once any was chosen.
    """
    variants = [phones for phones, _ in chosen.most_common()]
    listed_readings = set()
    for phones in guesses.variants[word]:
        reading = guesses.readings.get((word, phones))
        if reading is None or not (chosen or reading in listed_readings):
            variants.append(phones)
            listed_readings.add(reading)
    return list(dict.fromkeys(variants))
