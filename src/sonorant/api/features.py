"""`sonorant features`."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr.fitting import learns
from sonorant.asr.front_end import require_frames
from sonorant.asr.rates import at_rate, chosen_rate
from sonorant.asr.recordings import noting, open_recordings
from sonorant.data import Array
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.features import Features
from sonorant.errors import SonorantError, suggestion
from sonorant.formats import audio
from sonorant.formats.files import write_lines
from sonorant.formats.folder import Reading, input_files, read_data
from sonorant.formats.htk.config import HtkFiles, read_htk_config
from sonorant.formats.htk.features import ParameterKind, write_htk
from sonorant.formats.kaldi.ark import write_matrices
from sonorant.formats.kaldi.data import TABLES, data_tables, in_kaldi_order
from sonorant.formats.matrices import read_matrix
from sonorant.interfaces.features import FeatureExtractor
from sonorant.options import Settings, apply_settings, describe, part, refuse_unknown
from sonorant.runtime.outputs import OutputFolder, file_name, output_folder
from sonorant.runtime.workspace import Workspace

log = logging.getLogger("sonorant")
_USUAL_START = 0.0125  # seconds; the centre of a first window of 25 ms
_GROUP = 16  # most utterances in one task


@dataclass(frozen=True)
class _Extraction:
    features: FeatureExtractor = part("features", "mfcc", "the front end")


@takes_arrays
def features(
    data: Data,
    out: StrPath,
    *,
    preset: str | None = None,
    htk_config: StrPath | None = None,
    format: str = "kaldi",
    rate: int | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Faults:
    """Make `out` a Kaldi data directory or, with `format="htk"`, write `out/<utterance>.htk`.

    All audio is analysed at one rate: `rate` Hz, or else the one that the recordings share, or else
    their usual one, up to 16 kHz. Return the reason for each utterance that has no output.
    """
    if format not in ("kaldi", "htk"):
        raise SonorantError(f"There is no format '{format}'. Choose kaldi or htk.")
    if preset and htk_config:
        raise SonorantError("Give --preset or --htk-config, not both.")
    extractor, files = registry.create("features", preset or "mfcc"), None
    if htk_config:
        extractor, files = _from_htk_config(Path(htk_config))
    chosen = apply_settings(_Extraction(extractor), settings or {})
    refuse_unknown(settings or {}, [chosen])
    extractor, faults = chosen.features, Faults()
    reading = Reading(tiers, allow_pipes, whole=not tiers)
    is_headerless = bool(files and files.headerless)
    if is_headerless:
        reading = replace(reading, suffixes={".raw", ".pcm", ".wav"})
    utterances = read_data(data_path(data), format == "kaldi", faults, reading)
    if files and files.stereomode != "ANY":
        utterances = [replace(u, channel=int(files.stereomode == "RIGHT")) for u in utterances]
    usable, rates = utterances, list[int]()
    if not is_headerless and utterances[0].kind != "matrix":
        recordings = open_recordings(utterances, faults, math.inf)
        usable, rates = list(recordings.utterances), list(recordings.rates.values())
    rate = _one_rate(rates, rate)

    def extract(group: list[Utterance]) -> list[tuple[str, Features]]:
        done = []
        for utterance in group:
            with noting(faults, utterance):
                done.append((utterance.id, _extract(extractor, utterance, files, rate)))
        return done

    if learns(extractor):  # any download has a progress bar of its own
        extractor.extract(np.zeros(0, np.float32), 16000)
    with (
        output_folder(Path(out), inputs=input_files(data_path(data), utterances)) as output,
        Workspace(jobs=jobs) as workspace,
        workspace.timed("features"),
    ):
        size = min(_GROUP, len(utterances) // (_GROUP * workspace.executor.jobs) + 1)
        groups = [usable[n : n + size] for n in range(0, len(usable), size)]
        results = (pair for done in workspace.map(extract, groups) for pair in done)
        if format == "htk":
            target = getattr(extractor, "targetkind", "USER")
            kind = files.stored_kind(target) if files else ParameterKind.parse(target)
            _write_htk(output, utterances, results, kind)
        else:
            _write_kaldi(output, usable, results)
    return faults


def _from_htk_config(path: Path) -> tuple[FeatureExtractor, HtkFiles]:
    settings, plugins = read_htk_config(path), (registry.create("features", "htk"), HtkFiles())
    known = [key.upper() for plugin in plugins for key, _, _ in describe(plugin)]
    try:
        if unknown := [key.upper() for key in settings if key.upper() not in known]:
            raise SonorantError(f"{unknown[0]} is not implemented. {suggestion(unknown[0], known)}")
        if missing := [key for key in ("targetkind", "targetrate") if key not in settings]:
            raise SonorantError(f"{missing[0].upper()} has no default in HTK. Set it.")
        return apply_settings(plugins[0], settings), apply_settings(plugins[1], settings)
    except SonorantError as error:
        raise SonorantError(f"{path}: {error}") from error


def _one_rate(rates: Sequence[int], requested: int | None) -> int | None:
    """Return the rate to bring all audio to, or None if it has one rate already."""
    if requested is None and len(set(rates)) <= 1:
        return None
    rate = chosen_rate(rates, requested)
    if requested is None:
        log.warning(
            "The recordings have several sample rates, so all are analysed at %d Hz. "
            "--rate chooses another.",
            rate,
        )
    return rate


def _extract(
    extractor: FeatureExtractor, utterance: Utterance, files: HtkFiles | None, rate: int | None
) -> Features:
    if utterance.kind == "matrix":
        frames = read_matrix(utterance.audio)
        return Features(frames, getattr(extractor, "shift_ms", 10) / 1000, _USUAL_START)
    samples, file_rate = audio.read_audio(utterance, files.headerless if files else None, rate)
    rate = rate or file_rate
    if files:
        files.check_rate(rate, utterance.audio)
    samples = at_rate(samples, file_rate, rate, utterance.audio)
    return require_frames(extractor.extract(samples, rate), utterance.place)


def _write_htk(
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


def _write_kaldi(
    out: OutputFolder, utterances: list[Utterance], results: Iterator[tuple[str, Features]]
) -> None:
    """If `out` is the user's own data directory, its tables stay as they are."""
    kept = [name for name in TABLES if out.reason_to_keep(name)]
    out.claim(["feats.ark", "feats.scp", "cmvn.ark", "cmvn.scp"])
    sums: dict[str, Array] = {}

    def summed() -> Iterator[tuple[str, Array]]:
        for key, result in results:
            frames = result.frames
            squares = np.einsum("td,td->d", frames, frames, dtype=float)
            sums[key] = np.array([[*frames.sum(axis=0, dtype=float), len(frames)], [*squares, 0]])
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
