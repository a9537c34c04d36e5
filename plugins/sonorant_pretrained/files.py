"""The files of a model's folder, as transformers writes and chooses them."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from sonorant.errors import SetupError

CONFIG = "config.json"
PROCESSOR_CONFIG = "processor_config.json"  # transformers 5 nests the audio settings in this.
PREPROCESSOR_CONFIG = "preprocessor_config.json"
AUDIO_CONFIGS = (PROCESSOR_CONFIG, PREPROCESSOR_CONFIG)
ALL_TENSORS = "model*.safetensors"
VOCABULARY, ADDED_TOKENS, TOKENISER = "vocab.json", "added_tokens.json", "tokenizer_config.json"
CTC_HEAD = -1  # As a layer's number, this is the output of a CTC model.


class AudioSettings(NamedTuple):
    """The network's sample rate, and whether its input has zero mean and unit variance."""

    rate: int = 16_000
    normalise: bool = True


def tensor_files(folder: Path) -> list[Path]:
    """Return the one file, or else the shards. A variant, such as fp16, counts only if alone."""
    shards = sorted(folder.glob("model-*-of-*.safetensors"))
    return [*folder.glob("model.safetensors")] or shards or sorted(folder.glob(ALL_TENSORS))


def has_network(folder: Path) -> bool:
    """Return whether the configuration and all of the tensors are there."""
    files = tensor_files(folder)
    if not files or not (folder / CONFIG).is_file():
        return False
    shard_count = files[0].stem.partition("-of-")[2]
    return not shard_count.isdecimal() or len(files) >= int(shard_count)


def audio_settings(folder: Path, names: Iterable[str] = AUDIO_CONFIGS) -> AudioSettings:
    """Return the settings of the first of the named files that has any, or else the defaults."""
    for path in (folder / name for name in names):
        try:
            settings: Any = json.loads(path.read_bytes())
            if path.name == PROCESSOR_CONFIG:
                settings = settings.get("feature_extractor", settings.get("audio_processor"))
            if settings is not None:
                usual = AudioSettings()
                rate = int(settings.get("sampling_rate", usual.rate))
                return AudioSettings(rate, bool(settings.get("do_normalize", usual.normalise)))
        except FileNotFoundError:
            continue
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise SetupError(f"{path} cannot be loaded ({error}). Copy it again.") from error
    return AudioSettings()


def digest_of(files: Iterable[Path]) -> str:
    """Return one SHA-256 of the files' contents, in their order."""
    hashes = (_file_hash(file.resolve(), file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


@cache
def _file_hash(path: Path, modified: int) -> bytes:
    """`modified` is only there so that a changed file is hashed again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
