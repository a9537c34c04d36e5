"""Checks of the plugins that read corpora, and of those that put other plugins together."""

from typing import Any

from sonorant import registry
from sonorant.asr.experiment import Experiment
from sonorant.asr.front_end import extract_batch
from sonorant.asr.model import Model, train_model
from sonorant.asr.training import prepare_training
from sonorant.asr.training_features import training_front_end
from sonorant.data.corpus import Corpus
from sonorant.data.features import Batch
from sonorant.data.training import TrainingData
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Results, Section
from sonorant.evaluation.wer import count_character_errors
from sonorant.interfaces.systems import Suspect
from sonorant.testing.harness import Cases, Probe, require
from sonorant.testing.miniature import tone_corpus


def _data(corpus: Corpus) -> TrainingData:
    return prepare_training(corpus.train, (), corpus.lexicon, None)[0]


def _require_recognised(batch: Batch, transcripts: Any, method: str) -> None:
    require(
        len(transcripts) == len(batch.utterances),
        f"Return a result for each utterance from {method}.",
    )
    for utterance, hypothesis in zip(batch.utterances, transcripts, strict=True):
        near = (
            hypothesis and count_character_errors(utterance.words or (), hypothesis.words).wer < 50
        )
        require(
            near, f"{method} gave {hypothesis and hypothesis.words} for a clear {utterance.words}."
        )


def _system(plugin: Any, probe: Probe) -> None:
    corpus = tone_corpus(probe.folder)
    batch = extract_batch(
        training_front_end(_data(corpus), plugin.features, probe.workspace), corpus.test[:3]
    )[0]
    single = Batch.join(batch.utterances[:1], [batch.frames[:1]], batch.shift)
    cases: Cases = {"speech": (batch, 2), "one frame": (single, 1)}

    def train() -> Any:
        return probe.once(plugin, "train", "tones", _data(corpus), probe.workspace)

    recogniser, result = probe.trained(train, "recognise", cases)
    _require_recognised(batch, result["speech"], "recognise")
    aligned = probe.results(
        recogniser, "align", {case: arguments[:1] for case, arguments in cases.items()}
    )
    _require_recognised(batch, aligned["speech"], "align")
    require(aligned["one frame"] == [None], "Return None from align when the words cannot fit.")
    probe.once(recogniser, "with_language", "its arguments lexicon", corpus.lexicon, None)
    probe.refuses(recogniser, "with_settings", "an unknown option", {"no such option": 1})


def _trained(probe: Probe) -> tuple[Model, Batch]:
    corpus = tone_corpus(probe.folder)
    model, _ = train_model(registry.create("system", "mono"), _data(corpus), probe.workspace)
    return model, extract_batch(model.front_end, corpus.train)[0]


def _auditor(plugin: Any, probe: Probe) -> None:
    model, batch = _trained(probe)
    data = model.recogniser, [batch], probe.workspace
    first, second = (list(probe.once(plugin, "audit", "tones", *data, {})) for _ in range(2))
    require(
        all(isinstance(result, Suspect) for result in first), "Yield Suspect tuples from audit."
    )
    require(first == second, "audit gave another result the second time. Seed each random draw.")


def _exchange(plugin: Any, probe: Probe) -> None:
    (model, batch), out = _trained(probe), probe.folder / "out"
    probe.once(plugin, "write", "a mono model", model, out)
    probe.once(plugin, "ids", "a mono model", model)
    back = probe.once(
        plugin, "read", "its arguments files", out / "exp", out / "lang", out / "conf/mfcc.conf"
    )
    _require_recognised(
        batch, probe.saved(back).recogniser.recognise(batch, 1), "The model read back"
    )


def _study(plugin: Any, probe: Probe) -> None:
    experiment = Experiment(tone_corpus(probe.folder), 0, {}, probe.workspace)
    section = probe.once(plugin, "run", "tones", experiment)
    require(isinstance(section, Section), "Return a Section from run.")
    _require_tables(section)


def _require_tables(section: Section) -> None:
    for table in section.tables:
        even = all(len(row) == len(table.columns) for row in table.rows)
        require(even, f"Give each row of '{section.title}' a value for each column.")


def _corpus(plugin: Any, probe: Probe) -> None:
    if not probe.corpus:
        return probe.refuses(plugin, "read", "an empty folder", probe.folder)
    corpus = probe.results(plugin, "read", {"its corpus": (probe.corpus,)})["its corpus"]
    if isinstance(corpus, Corpus):
        ids = [
            utterance.id for part in (corpus.train, corpus.dev, corpus.test) for utterance in part
        ]
        require(
            len(set(ids)) == len(ids), "Give each utterance its arguments id, and one part only."
        )
        require(all(key.split() == [key] for key in ids), "Give ids without spaces.")
        require(corpus.train and corpus.test, "Give both training and test utterances.")


def _recipe(plugin: Any, probe: Probe) -> None:
    data = probe.corpus, probe.folder
    probe.refuses(plugin, "run", "an unknown option", *data, {"no such option": 1}, probe.workspace)
    try:
        results = plugin.run(*data, {}, probe.workspace)
    except SonorantError as error:
        return require(not probe.corpus, f"It refused its corpus: {error}")
    require(isinstance(results, Results), "Return Results from run.")
    require(results.sections and results.sections[0].tables, "Start the sections with a table.")
    for section in results.sections:
        _require_tables(section)


CHECKS = {
    "system": _system,
    "auditor": _auditor,
    "exchange": _exchange,
    "study": _study,
    "corpus": _corpus,
    "recipe": _recipe,
}
