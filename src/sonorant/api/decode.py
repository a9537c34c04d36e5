"""`sonorant decode`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from sonorant.api import StrPath, optional_path, paths
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.api.corpora import corpus_choice
from sonorant.asr import exports, textgrids
from sonorant.asr.channels import by_channel
from sonorant.asr.language import chosen_language
from sonorant.asr.model import LONG_SECONDS, Model
from sonorant.asr.textgrids import Result
from sonorant.data.corpus import Faults, Utterance
from sonorant.data.graph import Grammar
from sonorant.data.transcript import Transcript
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.formats.files import write_lines
from sonorant.formats.folder import Reading, files_under, input_files, read_data
from sonorant.formats.htk.lattice import read_slf
from sonorant.formats.kaldi.data import is_data_directory
from sonorant.formats.kaldi.lang import read_symbols
from sonorant.formats.kaldi.lattice import read_lattices
from sonorant.formats.ledger import unchanged_files
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.formats.transcripts import write_transcripts
from sonorant.interfaces.systems import DecodingRequest, LazyRecogniser, Recogniser
from sonorant.options import Settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace

MOST_HYPOTHESES = 10_000


@dataclass(frozen=True)
class Decoded:
    """By utterance id: each transcript, and the reason for each that is missing."""

    transcripts: dict[str, Transcript]
    faults: Faults


@takes_arrays
def decode(
    model: StrPath | Model,
    data: Data,
    out: StrPath,
    *,
    lexicon: StrPath | None = None,
    add_words: StrPath | None = None,
    lm: StrPath | None = None,
    rescore_lm: StrPath | None = None,
    nbest: int | None = None,
    phones: bool = False,
    textgrid: bool = False,
    export: str | None = None,
    lattices: StrPath | Sequence[StrPath] = (),
    words: StrPath | None = None,
    log_likelihoods: bool = False,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
) -> Decoded:
    """Write `out/text` and `out/ctm`, and a TextGrid for each long or annotated recording.

    `lexicon` and `lm` replace the model's own, and their graph stays in `out/cache`. `rescore_lm`
    is a larger ARPA file for the lattices. With `lattices`, from Kaldi (whose ids are in `words`)
    or HTK, only their word strings are considered. With `log_likelihoods`, `data` has a matrix of
    scores by tied state for each utterance. `export` also writes lattices for kaldi or htk.
    """
    if nbest is not None and not 1 <= nbest <= MOST_HYPOTHESES:
        raise SonorantError(f"--nbest must be from 1 to {MOST_HYPOTHESES}, not {nbest}.")
    exports.check_export(export)
    choice, settings = corpus_choice(settings)
    model, folder, faults = Model.given(model).with_settings(settings), Path(out), Faults()
    if choice:
        _, utterances = choice.read(data_path(data), "test")
    else:
        matrices, earlier = (
            model.takes_matrices or log_likelihoods,
            unchanged_files(folder, ".TextGrid"),
        )
        reading = Reading(tiers, allow_pipes, matrices, earlier_outputs=earlier)
        utterances = read_data(data_path(data), False, faults, reading)
    _refuse_data_directory(folder)
    lattice_files = _files(paths(lattices))
    language = [optional_path(path) for path in (lexicon, add_words, lm)]
    inputs = [*input_files(data_path(data), utterances), *lattice_files, *language]
    optional = {"nbest": nbest, "phones": phones, "lat.gz": export == "kaldi"}
    names = ["text", "ctm", *(name for name, wanted in optional.items() if wanted)]
    exported = exports.lattice_files(export, utterances)
    with output_folder(folder, [*names, *exported], inputs) as output:
        if any(language):
            model = _with_language(model, folder, *language)
        request = DecodingRequest(
            read_arpa(Path(rescore_lm)) if rescore_lm else None,
            _candidates(model, lattice_files, optional_path(words), utterances, faults)
            if lattices
            else None,
            keep_lattices=bool(export),
            log_likelihoods=log_likelihoods,
        )
        model, usable = model.with_request(request), [u for u in utterances if u.id not in faults]
        with Workspace(jobs=jobs) as workspace, workspace.timed("decode"):
            decoded = model.decode(usable, workspace, faults, nbest or 1, not (export or lattices))
            output.discard(exported)
            results = (
                _with_lattices_written(folder, export, model, decoded) if export else list(decoded)
            )
        phone_names = model.recogniser.lexicon.phones if phones else None
        _write(folder, results, nbest, phone_names)
        shown = [u for u, t in results if textgrid or u.annotation or t.seconds > LONG_SECONDS]
        shown += [u for u in utterances if u.id in faults and (textgrid or u.annotation)]
        grids = textgrids.textgrid_names(shown, faults)
        textgrids.with_textgrids(output, grids, usable, results, phone_names, faults)
        output.discard(optional.keys() - names)
    return Decoded({utterance.id: transcript for utterance, transcript in results}, faults)


def _refuse_data_directory(folder: Path) -> None:
    """Hypotheses go in `text`, where a data directory has its references."""
    if is_data_directory(folder) and (folder / "text").exists():
        raise SonorantError(
            f"{folder / 'text'} has a data directory's transcripts, so it is kept. "
            "Choose another --out."
        )


def _files(lattices: list[Path]) -> list[Path]:
    """Return the files that were given, and the lattice files in the folders that were."""
    folders = (path for path in lattices if path.is_dir())
    inside = (file for folder in folders for file in files_under(folder))
    named = (file for file in inside if ".slf" in file.suffixes or file.name.startswith("lat."))
    return [*(path for path in lattices if not path.is_dir()), *named]


def _with_language(
    model: Model, folder: Path, lexicon: Path | None, more: Path | None, lm: Path | None
) -> Model:
    words, language = chosen_language(model, lexicon, more, lm)

    def compiled() -> Recogniser:
        changed = model.recogniser.with_language(words, language)
        return changed.with_graph() if isinstance(changed, LazyRecogniser) else changed

    with Workspace(folder / "cache") as workspace, workspace.timed("compile graph"):
        key = model.recogniser, words, language
        return replace(model, recogniser=workspace.cached(key, compiled))


def _candidates(
    model: Model, files: list[Path], words: Path | None, utterances: list[Utterance], faults: Faults
) -> dict[str, Grammar]:
    """Return the word strings of each utterance's lattice. One without a lattice is a fault."""
    slfs = {unquote(f.name.rpartition(".slf")[0]): f for f in files if ".slf" in f.suffixes}
    archives = [file for file in files if ".slf" not in file.suffixes]
    ids, lattices = {utterance.id for utterance in utterances}, {}
    if archives:
        symbols = read_symbols(words) if words else exports.kaldi_ids(model).words
        lattices = read_lattices(archives, symbols, ids)
    lattices |= {key: read_slf(slfs[key]) for key in ids & slfs.keys()}
    for key in ids - lattices.keys():
        faults[key] = "--lattices has none for it. Give all the archives."
    return {key: lattice.grammar() for key, lattice in lattices.items() if key in ids}


def _with_lattices_written(
    folder: Path, export: str, model: Model, decoded: Iterable[Result]
) -> list[Result]:
    """Write each lattice as it comes, and keep the results without them, since they are large."""
    results: list[Result] = []

    def passing() -> Iterator[Result]:
        for utterance, transcript in decoded:
            yield utterance, transcript
            results.append((utterance, replace(transcript, lattice=None, steps=None)))

    exports.write_lattices(folder, export, model, passing())
    return results


def _write(
    folder: Path, results: list[Result], nbest: int | None, phones: Sequence[str] | None
) -> None:
    write_transcripts(folder / "text", {u.id: transcript.words for u, transcript in results})
    write_ctm(folder / "ctm", timed_words(by_channel(results)))
    if nbest:
        write_lines(
            folder / "nbest", _nbest_lines({u.id: transcript for u, transcript in results}, nbest)
        )
    if phones:
        phone_strings = {u.id: [i.text for i in t.phone_intervals(phones)] for u, t in results}
        write_transcripts(folder / "phones", phone_strings)


def _nbest_lines(transcripts: dict[str, Transcript], count: int) -> Iterator[str]:
    """Yield `id rank total acoustic lm words`, with natural log scores."""
    for key, transcript in sorted(transcripts.items()):
        scores = (
            transcript.nbest.totals(transcript.weights),
            transcript.nbest.scores["acoustic"],
            transcript.nbest.scores["lm"],
        )
        for n, words in enumerate(transcript.nbest.words[:count]):
            yield " ".join([key, str(n + 1), *(f"{values[n]:.3f}" for values in scores), *words])
