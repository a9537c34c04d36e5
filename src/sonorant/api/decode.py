"""`sonorant decode`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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
from sonorant.formats.folder import Reading, files_under, read_data
from sonorant.formats.htk.lattice import read_slf
from sonorant.formats.kaldi.lang import read_symbols
from sonorant.formats.kaldi.lattice import read_lattices
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.formats.table import write_transcripts
from sonorant.options import Settings
from sonorant.runtime import outputs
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
    utterances = read_data(
        data_path(data), False, faults, Reading(tiers, allow_pipes, model.takes_matrices)
    )
    extras = [
        *["nbest"] * bool(nbest),
        *["phones"] * phones,
        *exports.lattice_files(export, utterances),
    ]
    outputs.claim(folder, ["text", "ctm", *extras])
    if lexicon or add_words or lm:
        model = _with_language(model, folder, *map(optional_path, (lexicon, add_words, lm)))
    if rescore_lm:
        model = replace(
            model, recogniser=model.searcher.with_larger_lm(read_arpa(Path(rescore_lm)))
        )
    if lattices:
        model = _within(model, paths(lattices), optional_path(words), utterances, faults)
    model = replace(model, recogniser=model.searcher.keeping_lattices()) if export else model
    with Workspace(jobs=jobs) as workspace, workspace.timed("decode"):
        usable, results = [u for u in utterances if u.id not in faults], list[Result]()
        found = model.decode(usable, workspace, faults, nbest or 1, not (export or lattices))
        if export:
            exports.write_lattices(folder, export, model, _noted(found, results))
        results += found
    sounds = model.recogniser.lexicon.phones if phones else None
    _write(folder, results, nbest, sounds)
    shown = (u for u, said in results if textgrid or u.annotation or said.seconds > LONG_SECONDS)
    names = textgrids.textgrid_names(shown, faults)
    outputs.claim(folder, names.values())
    textgrids.with_textgrids(folder, names, usable, results, sounds)
    outputs.discard(folder, {"nbest", "phones", "lat.gz"} - {*extras})
    return Decoded({utterance.id: said for utterance, said in results}, faults)


def _with_language(
    model: Model, folder: Path, lexicon: Path | None, more: Path | None, lm: Path | None
) -> Model:
    words, language = chosen_language(model, lexicon, more, lm)
    outputs.claim(folder, ["cache"])
    with Workspace(folder / "cache") as workspace, workspace.timed("compile graph"):
        key, old = (model.recogniser, words, language), model.recogniser
        return replace(
            model, recogniser=workspace.cached(key, lambda: old.with_language(words, language))
        )


def _within(
    model: Model, given: list[Path], words: Path | None, utterances: list[Utterance], faults: Faults
) -> Model:
    files = [file for path in given for file in (files_under(path) if path.is_dir() else [path])]
    slfs = {f.name.rpartition(".slf")[0]: f for f in files if ".slf" in f.suffixes}
    archives = [
        f for f in files if ".slf" not in f.suffixes and (f in given or f.name.startswith("lat."))
    ]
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
