"""`sonorant decode`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath, folder_or_temporary, optional_path, paths
from sonorant.api.arrays import AnyLexicon, Data, data_path, lexicon_path, takes_arrays
from sonorant.api.corpora import corpus_choice
from sonorant.arguments import brief_repr
from sonorant.asr.channels import by_channel
from sonorant.asr.exports import ExportChoice, as_list, export_choice, exported, require_replaceable
from sonorant.asr.language import chosen_language, with_new_words_of
from sonorant.asr.model import Model
from sonorant.asr.training import log_skipped
from sonorant.data.corpus import Faults
from sonorant.data.graph import Grammar
from sonorant.data.transcript import Transcript
from sonorant.data.word_lattice import WordLattice
from sonorant.errors import SonorantError
from sonorant.formats.arpa import read_arpa
from sonorant.formats.files import write_lines
from sonorant.formats.folder import Reading, files_under, input_files, read_data
from sonorant.formats.kaldi.data import is_data_directory
from sonorant.formats.nist.ctm import timed_words, write_ctm
from sonorant.formats.transcripts import write_transcripts
from sonorant.interfaces.annotations import ExportJob, LatticeExport, Result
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

    __repr__ = brief_repr


@takes_arrays
def decode(
    model: StrPath | Model,
    data: Data,
    out: StrPath | None = None,
    *,
    grammar: StrPath | Sequence[str] | None = None,
    lexicon: AnyLexicon | None = None,
    add_words: AnyLexicon | None = None,
    lm: StrPath | None = None,
    rescore_lm: StrPath | None = None,
    nbest: int | None = None,
    phones: bool = False,
    textgrid: bool = False,
    export: ExportChoice = None,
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
    scores by tied state for each utterance. `export` names further formats, such as `srt`.
    Without `out`, the transcripts are only returned. `grammar` is as in `Model.with_grammar`.

    Examples:
        >>> decoded = sonorant.decode("trained", "new/43")
        >>> texts = {key: transcript.text for key, transcript in decoded.transcripts.items()}
        >>> len(texts), decoded.faults
        (12, {})
    """
    if nbest is not None and not 1 <= nbest <= MOST_HYPOTHESES:
        raise SonorantError(f"--nbest must be from 1 to {MOST_HYPOTHESES}, not {nbest}.")
    if (export or textgrid) and out is None:
        raise SonorantError("`export` and `textgrid` write files. Give a folder for them as `out`.")
    if grammar is not None and (lm or rescore_lm or lattices):
        raise SonorantError("Give --grammar without --lm, --rescore-lm and --lattices.")
    choice, settings = corpus_choice(settings)
    defaults = {"textgrid.short": textgrid or "textgrid" in as_list(export)}
    exports, settings = export_choice(export, {**defaults, **settings}, ["textgrid"])
    exports = [] if out is None else exports
    model, faults = Model.given(model).with_settings(settings), Faults()
    if choice:
        _, utterances = choice.read(data_path(data), "test")
    else:
        reading = Reading(tiers, allow_pipes, model.takes_matrices or log_likelihoods)
        utterances = read_data(data_path(data), False, faults, reading)
    if out is not None:
        _refuse_data_directory(Path(out))
    lattice_files = _files(paths(lattices))
    language = [lexicon_path(lexicon), lexicon_path(add_words), optional_path(lm)]
    inputs = [*input_files(data_path(data), utterances), *lattice_files, *language]
    if grammar is not None:
        inputs += [Path(grammar)] if isinstance(grammar, str | PathLike) else []
        model = registry.command("grammar")(model, grammar, [path for path in language if path])
    optional = {"nbest": nbest, "phones": phones}
    names = ["text", "ctm", *(name for name, wanted in optional.items() if wanted)]
    with folder_or_temporary(out) as folder, output_folder(folder, names, inputs) as output:
        job = ExportJob(output, model, {u.id: u for u in utterances}, faults, False, phones)
        require_replaceable(exports, job)
        if any(language) and grammar is None:
            job = replace(job, model=_with_language(model, folder, *language))
        request = DecodingRequest(
            read_arpa(Path(rescore_lm)) if rescore_lm else None,
            _candidates(job, lattice_files, optional_path(words)) if lattices else None,
            keep_lattices=any(isinstance(plugin, LatticeExport) for plugin in exports),
            log_likelihoods=log_likelihoods,
        )
        if request.candidates:
            job = replace(job, model=with_new_words_of(job.model, request.candidates.values()))
        model, usable = (
            job.model.with_request(request),
            [u for u in utterances if u.id not in faults],
        )
        may_split = not (request.keep_lattices or lattices)
        with Workspace(jobs=jobs) as workspace, workspace.timed("decode"):
            decoded = model.decode(usable, workspace, faults, nbest or 1, may_split)
            results = exported(exports, job, decoded)
        if results:
            _write(folder, results, nbest, model.recogniser.lexicon.phones if phones else None)
            output.discard(optional.keys() - names)
    if out is None:
        log_skipped(faults)
    return Decoded(described(results, model), faults)


def described(results: list[Result], model: Model) -> dict[str, Transcript]:
    """Return the transcripts by id, each with the names of its phones and its place."""
    phones = model.recogniser.lexicon.phones
    return {u.id: replace(t, phone_names=phones, utterance=u) for u, t in results}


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


def _candidates(job: ExportJob, files: list[Path], words: Path | None) -> dict[str, Grammar]:
    """Return the word strings of each utterance's lattice. One without a lattice is a fault."""
    lattices = dict[str, WordLattice]()
    for toolkit, is_slf in (("kaldi", False), ("htk", True)):
        if matching := [file for file in files if (".slf" in file.suffixes) == is_slf]:
            lattices |= registry.create("export", toolkit).read_lattices(job, matching, words)
    for key in job.utterances.keys() - lattices.keys():
        job.faults[key] = "--lattices has none for it. Give all the archives."
    return {key: lattice.grammar() for key, lattice in lattices.items() if key in job.utterances}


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
