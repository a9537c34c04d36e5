"""Writes features as HTK files, or as the archives of a Kaldi data directory."""

import logging
from collections.abc import Iterator

import numpy as np

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.features import Features
from sonorant.formats.files import write_lines
from sonorant.formats.htk.features import ParameterKind, write_htk
from sonorant.formats.kaldi.ark import write_matrices
from sonorant.formats.kaldi.data import TABLES
from sonorant.runtime.outputs import OutputFolder, file_name
from sonorant_features.data_tables import data_tables, in_kaldi_order

log = logging.getLogger("sonorant")


def write_htk_files(
    out: OutputFolder,
    utterances: list[Utterance],
    results: Iterator[tuple[str, Features]],
    kind: ParameterKind,
) -> None:
    names = {utterance.id: file_name(utterance.id, ".htk") for utterance in utterances}
    out.claim(names.values())
    for key, result in results:
        write_htk(out.path / names.pop(key), result.frames, result.shift, kind)
    out.discard(names.values())  # these failed


def write_data_directory(
    out: OutputFolder, utterances: list[Utterance], results: Iterator[tuple[str, Features]]
) -> None:
    """If `out` is the user's own data directory, its tables stay as they are."""
    kept = [name for name in TABLES if out.reason_to_keep(name)]
    out.claim(["feats.ark", "feats.scp", "cmvn.ark", "cmvn.scp"])
    sums: dict[str, Array] = {}

    def summed() -> Iterator[tuple[str, Array]]:
        for key, result in results:
            columns = result.frames.T.astype(float, order="C")  # Long rows add up faster.
            squares = np.einsum("dt,dt->d", columns, columns)
            sums[key] = np.array([[*columns.sum(axis=1), len(result.frames)], [*squares, 0]])
            yield key, result.frames

    write_matrices(out.path / "feats.ark", out.path / "feats.scp", summed())
    done, totals = [u for u in utterances if u.id in sums], dict[str, Array]()
    done = done if kept else in_kaldi_order(done)
    for utterance in done:
        totals[utterance.speaker] = totals.get(utterance.speaker, 0) + sums[utterance.id]
    write_matrices(out.path / "cmvn.ark", out.path / "cmvn.scp", sorted(totals.items()))
    if kept:
        log.warning("The tables in %s are kept as they are: %s.", out.path, ", ".join(kept))
        return
    tables = data_tables(done)
    out.discard(set(TABLES) - tables.keys())
    for name in tables.keys() & TABLES:
        write_lines(out.path / name, tables[name])
