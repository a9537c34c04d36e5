"""Checks of the plugins that read corpora, and of those that put other plugins together."""

from typing import Any

from sonorant_recipes.experiments.recognition import Experiment

from sonorant import registry
from sonorant.asr.front_end import extract_batch
from sonorant.asr.model import Model
from sonorant.asr.model_training import train_model
from sonorant.asr.training import prepare_training
from sonorant.asr.training_features import training_front_end
from sonorant.data.corpus import Corpus
from sonorant.data.features import Batch
from sonorant.data.training import TrainingData
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Results, Section
from sonorant.evaluation.wer import count_character_errors
from sonorant.interfaces.systems import Suspect
from sonorant_authoring.checks.harness import Cases, Harness, require
from sonorant_authoring.miniature import tone_corpus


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


def _system(plugin: Any, harness: Harness) -> None:
    corpus = tone_corpus(harness.folder)
    batch = extract_batch(
        training_front_end(_data(corpus), plugin.features, harness.workspace), corpus.test[:3]
    )[0]
    single = Batch.join(batch.utterances[:1], [batch.frames[:1]], batch.shift)
    cases: Cases = {"speech": (batch, 2), "one frame": (single, 1)}

    def train() -> Any:
        return harness.once(plugin, "train", "tones", _data(corpus), harness.workspace)

    recogniser, result = harness.trained(train, "recognise", cases)
    _require_recognised(batch, result["speech"], "recognise")
    aligned = harness.results(
        recogniser, "align", {case: arguments[:1] for case, arguments in cases.items()}
    )
    _require_recognised(batch, aligned["speech"], "align")
    require(aligned["one frame"] == [None], "Return None from align when the words cannot fit.")
    harness.once(recogniser, "with_language", "its own lexicon", corpus.lexicon, None)
    harness.refuses(recogniser, "with_settings", "an unknown option", {"no such option": 1})


def _trained(harness: Harness) -> tuple[Model, Batch]:
    corpus = tone_corpus(harness.folder)
    model, _ = train_model(registry.create("system", "mono"), _data(corpus), harness.workspace)
    return model, extract_batch(model.front_end, corpus.train)[0]


def _auditor(plugin: Any, harness: Harness) -> None:
    model, batch = _trained(harness)
    data = model.recogniser, [batch], harness.workspace
    first, second = (list(harness.once(plugin, "audit", "tones", *data, {})) for _ in range(2))
    require(
        all(isinstance(result, Suspect) for result in first), "Yield Suspect tuples from audit."
    )
    require(first == second, "audit gave another result the second time. Seed each random draw.")


def _exchange(plugin: Any, harness: Harness) -> None:
    (model, batch), out = _trained(harness), harness.folder / "out"
    harness.once(plugin, "write", "a mono model", model, out)
    harness.once(plugin, "ids", "a mono model", model)
    back = harness.once(
        plugin, "read", "its own files", out / "exp", out / "lang", out / "conf/mfcc.conf"
    )
    _require_recognised(
        batch, harness.saved(back).recogniser.recognise(batch, 1), "The model read back"
    )


def _study(plugin: Any, harness: Harness) -> None:
    experiment = Experiment(tone_corpus(harness.folder), 0, {}, harness.workspace)
    section = harness.once(plugin, "run", "tones", experiment)
    require(isinstance(section, Section), "Return a Section from run.")
    _require_tables(section)


def _require_tables(section: Section) -> None:
    for table in section.tables:
        even = all(len(row) == len(table.columns) for row in table.rows)
        require(even, f"Give each row of '{section.title}' a value for each column.")


def _corpus(plugin: Any, harness: Harness) -> None:
    if not harness.corpus:
        return harness.refuses(plugin, "read", "an empty folder", harness.folder)
    corpus = harness.results(plugin, "read", {"its corpus": (harness.corpus,)})["its corpus"]
    if isinstance(corpus, Corpus):
        ids = [
            utterance.id for part in (corpus.train, corpus.dev, corpus.test) for utterance in part
        ]
        require(len(set(ids)) == len(ids), "Give each utterance its own id, and one part only.")
        require(all(key.split() == [key] for key in ids), "Give ids without spaces.")
        require(corpus.train and corpus.test, "Give both training and test utterances.")


def _recipe(plugin: Any, harness: Harness) -> None:
    data = harness.corpus, harness.folder
    harness.refuses(
        plugin, "run", "an unknown option", *data, {"no such option": 1}, harness.workspace
    )
    try:
        results = plugin.run(*data, {}, harness.workspace)
    except SonorantError as error:
        return require(not harness.corpus, f"It refused its corpus: {error}")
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
