"""Lets a corpus plugin read the DATA of `train`, `decode` and `align`: `--set corpus=NAME`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sonorant.data.corpus import Corpus, Utterance
from sonorant.errors import SonorantError
from sonorant.interfaces.systems import CorpusReader
from sonorant.options import Settings, apply_settings, option, part, plugin_name, refuse_unknown

Part = Literal["train", "dev", "test", "all"]


@dataclass(frozen=True)
class CorpusChoice:
    corpus: CorpusReader = part("corpus", "custom", "reads DATA")
    part: Part | None = option(None, "auto is train for training, test for decoding, or else all")

    def read(self, folder: Path, usual: Part) -> tuple[Corpus, list[Utterance]]:
        """Return the corpus, and the utterances of the chosen part, or else of the `usual` one."""
        corpus, name = self.corpus.read(folder), self.part or usual
        if not isinstance(corpus, Corpus):
            raise SonorantError(f"{plugin_name(self.corpus)} is not a corpus for recognition.")
        parts = {"train": corpus.train, "dev": corpus.dev, "test": corpus.test}
        utterances = parts.get(name, [*corpus.train, *corpus.dev, *corpus.test])
        if not utterances:
            raise SonorantError(f"{corpus.name} has no {name} part. Choose another with part=.")
        return corpus, sorted(utterances, key=lambda utterance: utterance.id)


def corpus_choice(settings: Settings | None) -> tuple[CorpusChoice | None, Settings]:
    """Return the corpus plugin that the settings choose, if any, and the other settings."""
    if not settings or "corpus" not in settings:
        return None, settings or {}
    of_corpus = {k: v for k, v in settings.items() if k.partition(".")[0] in ("corpus", "part")}
    choice = apply_settings(CorpusChoice(), of_corpus)
    refuse_unknown(of_corpus, [choice])
    return choice, {key: value for key, value in settings.items() if key not in of_corpus}
