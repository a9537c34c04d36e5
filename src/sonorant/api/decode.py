"""`sonorant decode`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from sonorant.api import StrPath, optional_path, paths
from sonorant.api.arrays import Data, data_path, takes_arrays
from sonorant.asr import exports, textgrids
from sonorant.asr.language import chosen_language
from sonorant.asr.model import LONG_SECONDS, Model
from sonorant.asr.textgrids import Result
from sonorant.data.corpus import Faults, Utterance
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
from sonorant.formats.table import write_transcripts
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
    model, folder, faults = Model.given(model).with_settings(settings), Path(out), Faults()
    model = model.for_log_likelihoods() if log_likelihoods else model
    earlier = unchanged_files(folder, ".TextGrid")
    how = Reading(tiers, allow_pipes, model.takes_matrices, earlier_outputs=earlier)
    utterances = read_data(data_path(data), False, faults, how)
    if is_data_directory(folder) and (folder / "text").exists():
        raise SonorantError(
            f"{folder / 'text'} has a data directory's transcripts, so it is kept. "
            "Choose another --out."
        )
    lattice_files = _files(paths(lattices))
    language = [optional_path(path) for path in (lexicon, add_words, lm)]
    inputs = [*input_files(data_path(data), utterances), *lattice_files, *language]
    extras = ["nbest"] * bool(nbest) + ["phones"] * phones
    extras += exports.lattice_files(export, utterances)
    with output_folder(folder, ["text", "ctm", *extras], inputs) as output:
        if any(language):
            model = _with_language(model, folder, *language)
        if rescore_lm:
            larger = read_arpa(Path(rescore_lm))
            model = replace(model, recogniser=model.searcher.with_larger_lm(larger))
        if lattices:
            model = _within(model, lattice_files, optional_path(words), utterances, faults)
        model = replace(model, recogniser=model.searcher.keeping_lattices()) if export else model
        with Workspace(jobs=jobs) as workspace, workspace.timed("decode"):
            usable, results = [u for u in utterances if u.id not in faults], list[Result]()
            found = model.decode(usable, workspace, faults, nbest or 1, not (export or lattices))
            if export:
                output.discard(exports.lattice_files(export, utterances))
                exports.write_lattices(folder, export, model, _noted(found, results))
            results += found
        sounds = model.recogniser.lexicon.phones if phones else None
        _write(folder, results, nbest, sounds)
        shown = [u for u, t in results if textgrid or u.annotation or t.seconds > LONG_SECONDS]
        shown += [u for u in utterances if u.id in faults and (textgrid or u.annotation)]
        names = textgrids.textgrid_names(shown, faults)
        textgrids.with_textgrids(output, names, usable, results, sounds, faults)
        output.discard({"nbest", "phones", "lat.gz"} - {*extras})
    return Decoded({utterance.id: said for utterance, said in results}, faults)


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
    with Workspace(folder / "cache") as workspace, workspace.timed("compile graph"):
        key, old = (model.recogniser, words, language), model.recogniser
        return replace(
            model, recogniser=workspace.cached(key, lambda: old.with_language(words, language))
        )


def _within(
    model: Model, files: list[Path], words: Path | None, utterances: list[Utterance], faults: Faults
) -> Model:
    slfs = {unquote(f.name.rpartition(".slf")[0]): f for f in files if ".slf" in f.suffixes}
    archives = [file for file in files if ".slf" not in file.suffixes]
    ids, found = {utterance.id for utterance in utterances}, {}
    if archives:
        found = read_lattices(
            archives, read_symbols(words) if words else exports.kaldi_ids(model).words, ids
        )
    found |= {key: read_slf(slfs[key]) for key in ids & slfs.keys()}
    faults |= dict.fromkeys(
        ids - found.keys(), "--lattices has none for it. Give all the archives."
    )
    grammars = {key: lattice.grammar() for key, lattice in found.items() if key in ids}
    return replace(model, recogniser=model.searcher.within(grammars))


def _noted(found: Iterable[Result], results: list[Result]) -> Iterator[Result]:
    """Pass results on, and keep them without their lattices."""
    for utterance, said in found:
        yield utterance, said
        results.append((utterance, replace(said, lattice=None, steps=None)))


def _write(
    folder: Path, results: list[Result], nbest: int | None, phones: Sequence[str] | None
) -> None:
    write_transcripts(folder / "text", {u.id: said.words for u, said in results})
    write_ctm(folder / "ctm", timed_words(results))
    if nbest:
        write_lines(folder / "nbest", _nbest_lines({u.id: said for u, said in results}, nbest))
    if phones:
        heard = {u.id: [i.text for i in t.phone_intervals(phones)] for u, t in results}
        write_transcripts(folder / "phones", heard)


def _nbest_lines(transcripts: dict[str, Transcript], count: int) -> Iterator[str]:
    """Yield `id rank total acoustic lm words`, with natural log scores."""
    for key, said in sorted(transcripts.items()):
        scores = (
            said.nbest.totals(said.weights),
            said.nbest.scores["acoustic"],
            said.nbest.scores["lm"],
        )
        for n, words in enumerate(said.nbest.words[:count]):
            yield " ".join([key, str(n + 1), *(f"{values[n]:.3f}" for values in scores), *words])
