"""`sonorant features`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.data.corpus import Utterance
from sonorant.data.features import Features
from sonorant.errors import SonorantError, suggestion
from sonorant.experiment import outputs
from sonorant.experiment.extraction import Faults, noting, require_frames
from sonorant.experiment.workspace import Workspace
from sonorant.formats import audio
from sonorant.formats.folder import read_data
from sonorant.formats.htk_config import HtkFiles, read_htk_config
from sonorant.formats.htk_features import ParameterKind, write_htk
from sonorant.interfaces.features import FeatureExtractor
from sonorant.options import Settings, apply_settings, describe, part, refuse_unknown

_GROUP = 16  # utterances in one task


@dataclass(frozen=True)
class _Extraction:
    features: FeatureExtractor = part("features", "mfcc", "the front end")


def features(
    data: StrPath,
    out: StrPath,
    *,
    preset: str | None = None,
    htk_config: StrPath | None = None,
    format: str = "kaldi",
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Faults:
    """Write `out/feats.scp` and its archive or, with `format="htk"`, `out/<utterance>.htk`.

    Audio is analysed at its own rate. Return the reason for each utterance that has no output.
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
    suffixes = {".raw", ".pcm", ".wav"} if files and files.headerless else audio.SUFFIXES
    utterances = read_data(Path(data), suffixes=suffixes)

    def extract(group: list[Utterance]) -> list[tuple[str, Features]]:
        done = []
        for utterance in group:
            with noting(faults, utterance):
                done.append((utterance.id, _extract(extractor, utterance, files)))
        return done

    with Workspace(jobs=jobs) as workspace, workspace.timed("features"):
        groups = [utterances[n : n + _GROUP] for n in range(0, len(utterances), _GROUP)]
        results = (pair for done in workspace.map(extract, groups) for pair in done)
        if format == "htk":
            target = getattr(extractor, "targetkind", "USER")
            kind = files.stored_kind(target) if files else ParameterKind.parse(target)
            _write_htk(Path(out), utterances, results, kind)
        else:
            _write_kaldi(Path(out), results)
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


def _extract(extractor: FeatureExtractor, utterance: Utterance, files: HtkFiles | None) -> Features:
    if files and files.stereomode == "RIGHT":
        utterance = replace(utterance, channel=1)
    samples, rate = audio.read_audio(utterance, files.headerless if files else None)
    if files:
        files.check_rate(rate, utterance.audio)
    return require_frames(extractor.extract(samples, rate), utterance.audio)


def _write_htk(
    out: Path,
    utterances: list[Utterance],
    results: Iterator[tuple[str, Features]],
    kind: ParameterKind,
) -> None:
    names = {utterance.id: outputs.file_name(utterance.id, ".htk") for utterance in utterances}
    outputs.claim(out, names.values())
    for key, result in results:
        write_htk(out / names.pop(key), result.frames, result.shift, kind)
    for name in names.values():  # these failed, and an earlier run's file must not stand in
        (out / name).unlink(missing_ok=True)


def _write_kaldi(out: Path, results: Iterator[tuple[str, Features]]) -> None:
    from sonorant.formats.kaldi_ark import write_matrices

    outputs.claim(out, ["feats.ark", "feats.scp"])
    write_matrices(out / "feats.ark", out / "feats.scp", ((k, r.frames) for k, r in results))
