"""Writes alignments and lattices as Kaldi and HTK read them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.asr.model import Model
from sonorant.asr.textgrids import Result
from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.kaldi_ids import KaldiIds
from sonorant.data.lattice import Lattice
from sonorant.errors import SonorantError
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.htk import lattice as htk_lattice
from sonorant.formats.kaldi import ark as kaldi_ark
from sonorant.formats.kaldi import lattice as kaldi_lattice
from sonorant.lattices.words import word_lattice
from sonorant.runtime import outputs

ALIGNMENT_FILES = {"kaldi": ["ali.gz"], "htk": ["words.mlf", "phones.mlf"]}


def check_export(export: str | None) -> None:
    if export not in (None, *ALIGNMENT_FILES):
        raise SonorantError(f"There is no export '{export}'. Choose kaldi or htk.")


def kaldi_ids(model: Model) -> KaldiIds:
    """Return the numbers of the model that was imported, or else of the one that is exported."""
    return model.kaldi or registry.create("exchange", "kaldi").ids(model)


def write_alignments(folder: Path, export: str, model: Model, results: Sequence[Result]) -> None:
    ordered = sorted(results, key=lambda result: result[0].id)
    if export == "kaldi":
        ids = kaldi_ids(model)
        rows = (
            (u.id, ids.transition_ids(t.phone_segments, _required_states(t.steps)))
            for u, t in ordered
        )
        kaldi_ark.write_alignments(folder / "ali.gz", rows)
    else:
        phones = model.recogniser.lexicon.phones
        htk_labels.write_mlf(folder / "words.mlf", {u.id: t.word_intervals() for u, t in ordered})
        intervals = {u.id: t.phone_intervals(phones, pauses=True) for u, t in ordered}
        htk_labels.write_mlf(folder / "phones.mlf", intervals)


def lattice_files(export: str | None, utterances: Iterable[Utterance]) -> list[str]:
    if export == "htk":
        return [outputs.file_name(utterance.id, ".slf") for utterance in utterances]
    return ["lat.gz"] if export else []


def write_lattices(folder: Path, export: str, model: Model, results: Iterable[Result]) -> None:
    """Write each lattice as it comes. Kaldi's are in the order of `results`."""
    words = model.recogniser.lexicon.words
    if export == "kaldi":
        kaldi_lattice.write_lattices(folder / "lat.gz", _numbered(kaldi_ids(model), words, results))
        return
    for utterance, transcript in results:
        if transcript.lattice:
            lattice = word_lattice(transcript.lattice, words, transcript.weights, transcript.shift)
            htk_lattice.write_slf(
                folder / outputs.file_name(utterance.id, ".slf"), utterance.id, lattice
            )


def _numbered(
    ids: KaldiIds, words: Sequence[str], results: Iterable[Result]
) -> Iterator[tuple[str, Lattice, Array, Array]]:
    id_of = {word: n for n, word in enumerate(ids.words)}
    numbers = np.array([*(id_of.get(word, -1) for word in words), 0])
    for utterance, transcript in results:
        if lattice := transcript.lattice:
            word_ids = numbers[lattice.links["word"]]
            if word_ids.min() < 0:
                word = words[lattice.links["word"][word_ids.argmin()]]
                raise SonorantError(
                    f"Kaldi's words.txt for this model lacks '{word}'. Export to htk."
                )
            segments = lattice.segments[lattice.links["label"] >= 0]
            yield (
                utterance.id,
                lattice,
                word_ids,
                ids.transition_ids(segments, _required_states(transcript.steps)),
            )


def _required_states(hmm_states: Array | None) -> Array:
    if hmm_states is None:
        raise SonorantError("This model's system does not give HMM states. Export to htk.")
    return hmm_states
