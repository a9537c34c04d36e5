"""The logits of a model that was fine-tuned with CTC, as features, and the labels of those."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SetupError
from sonorant_pretrained import hub
from sonorant_pretrained.encoder import hidden_layers, network_of
from sonorant_pretrained.files import ADDED_TOKENS, CONFIG, CTC_HEAD, TOKENISER, VOCABULARY
from sonorant_pretrained.weights import Weights, weights_of

_UNNAMED = "<unused>"


@dataclass(frozen=True)
class CtcOutputs:
    """A `sonorant.interfaces.ctc.CtcNetwork`. In its `labels`, "" is the blank and " " a space."""

    weights: Weights
    labels: tuple[str, ...]
    rate: int

    def extract(self, samples: Array, rate: int) -> Features:
        (logits,) = hidden_layers(self.weights, [CTC_HEAD], [(samples, rate)])
        is_too_short = len(samples) / rate < 2 * logits.start
        return replace(logits, frames=logits.frames[:0]) if is_too_short else logits


def ctc_network(name: str) -> CtcOutputs:
    """Return the outputs of the model in a folder, or on the Hugging Face hub."""
    weights = weights_of(name, None)
    network = network_of(weights)
    if not network.label_count:
        raise SetupError(
            f"{name} has no CTC head, so it spells nothing. Give a model that was fine-tuned for "
            "recognition, or train on its layers with --set features=pretrained."
        )
    folder = (
        hub.with_tokeniser(name, weights.revision) if weights.revision else Path(weights.source)
    )
    if not (folder / VOCABULARY).is_file():
        raise SetupError(
            f"{name} has no {VOCABULARY}. Add it with the tokenizer's save_pretrained."
        )
    try:
        return CtcOutputs(weights, _labels(folder, network.label_count), network.rate)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SetupError(
            f"The labels of {name} cannot be read ({error!r}). Save its tokenizer there again."
        ) from error


def _labels(folder: Path, count: int) -> tuple[str, ...]:
    """The blank is the padding token, as in transformers' CTC loss."""
    config, tokeniser, columns = (_json(folder / name) for name in (CONFIG, TOKENISER, VOCABULARY))
    if config.get("add_adapter"):
        raise SetupError(f"{folder} has an adapter that drops frames. Give a model without one.")
    if language := tokeniser.get("target_lang"):  # MMS has a vocabulary for each language.
        columns = columns.get(language, columns)
    labels = {int(n): label for label, n in (columns | _json(folder / ADDED_TOKENS)).items()}
    delimiter = tokeniser.get("word_delimiter_token") or "|"
    if isinstance(delimiter, dict):
        delimiter = delimiter["content"]
    labels |= {n: " " for n, label in labels.items() if label == delimiter}
    labels[columns.get(str(tokeniser.get("pad_token")), config.get("pad_token_id") or 0)] = ""
    return tuple(labels.get(n, _UNNAMED) for n in range(count))


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}
