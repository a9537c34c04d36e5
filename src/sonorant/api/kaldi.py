"""`sonorant import-kaldi` and `sonorant export-kaldi`, and Kaldi's archives from Python."""

from pathlib import Path

from sonorant.api import StrPath, optional_path
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr.exports import kaldi_ids
from sonorant.asr.model import Model
from sonorant.asr.training import log_skipped, prepare_training
from sonorant.data import Array
from sonorant.data.corpus import Faults
from sonorant.data.kaldi_ids import IdKind, KaldiAlignment
from sonorant.errors import SonorantError
from sonorant.formats.folder import Reading, read_data
from sonorant.formats.kaldi import ark as kaldi_ark
from sonorant.options import Settings, chosen
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@takes_arrays
def import_kaldi(
    exp: StrPath,
    out: StrPath,
    *,
    lang: StrPath,
    mfcc_config: StrPath | None = None,
    dev: Data | None = None,
    svm: Data | None = None,
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Model:
    """Save a Kaldi GMM model as one of ours in `out`, and return it.

    Weights are tuned on the transcribed `dev`. With `svm`, segmental SVMs learn from that data.

    Examples:
        >>> sonorant.import_kaldi("exp/tri1", "imported", lang="data/lang")  # doctest: +SKIP
    """
    exchange, faults = chosen("exchange", "kaldi", settings), Faults()
    reading = Reading(allow_pipes=allow_pipes)
    train, tune = (
        read_data(data_path(data), True, faults, reading) if data else [] for data in (svm, dev)
    )
    with output_folder(Path(out), ["model.json"]):
        model = exchange.read(Path(exp), Path(lang), optional_path(mfcc_config))
        if train or tune:
            prepared, unusable = prepare_training(
                train or tune, tune, model.recogniser.lexicon, None
            )
            log_skipped(faults | unusable)
            with Workspace(jobs=jobs) as workspace:
                model = exchange.tuned(model, prepared, workspace, bool(train))
        model.save(out)
    return model


def export_kaldi(model: StrPath | Model, out: StrPath, *, settings: Settings | None = None) -> None:
    """Write `out/exp`, `out/lang`, `out/dict` and `out/conf` as Kaldi's programs read them.

    Examples:
        >>> sonorant.export_kaldi("trained", "exported")
    """
    exchange, model = chosen("exchange", "kaldi", settings), Model.given(model)
    with output_folder(Path(out)):
        exchange.write(model, Path(out))


def read_archive(path: StrPath) -> dict[str, Array]:
    """Return the matrices or vectors of a Kaldi archive or `.scp` file, by key.

    Examples:
        >>> faults = sonorant.features("new/43", "archived")
        >>> sonorant.read_archive("archived/feats.scp")["AD-43.p1"].shape[1]
        13
    """
    return dict(kaldi_ark.read_archive(Path(path)))


def read_alignments(
    path: StrPath,
    kind: IdKind = "transition",
    *,
    model: StrPath | Model | None = None,
    to: IdKind | None = None,
) -> dict[str, KaldiAlignment]:
    """Read an archive such as `ali.1.gz`, whose ids are of `kind`. A `model` converts them `to`.

    Examples:
        >>> aligned = sonorant.align("trained", "new/43", "ali", export="kaldi")
        >>> pdfs = sonorant.read_alignments("ali/ali.gz", model="trained", to="pdf")
        >>> pdfs["AD-43.p1"].kind
        'pdf'
    """
    alignments = {key: KaldiAlignment(ids, kind) for key, ids in read_archive(path).items()}
    if any(alignment.ids.dtype.kind != "i" for alignment in alignments.values()):
        raise SonorantError(f"{path} holds real numbers, not alignments. Use read_archive.")
    if not to:
        return alignments
    if model is None:
        raise SonorantError(f"Converting to {to} ids needs the model. Import it, and give it.")
    ids = kaldi_ids(Model.given(model))
    return {key: ids.converted(alignment, to) for key, alignment in alignments.items()}
