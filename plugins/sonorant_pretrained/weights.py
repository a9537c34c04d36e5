"""Finds a model's files, on the Hugging Face hub or in a folder, and checks which they are."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from sonorant.errors import SetupError

MOVED = "SONORANT_WEIGHTS"  # a variable that names the folder of a saved model's weights
_CONFIGS = ("config.json", "preprocessor_config.json")
_TENSORS = "model*.safetensors"
_CONVERSION = "SFconvertbot", "Adding `safetensors` variant of this model"


@dataclass(frozen=True)
class Weights:
    """A hub name and its commit, or a folder, and the SHA-256 of the files."""

    source: str
    revision: str | None
    digest: str

    def folder(self) -> Path:
        """Return where exactly these files are, downloading them if need be."""
        _require_extra()
        if (moved := os.environ.get(MOVED)) and _digest(Path(moved)) == self.digest:
            return Path(moved)
        remedy = f"Set {MOVED} to a folder with the original files, or train again."
        if not self.revision and not Path(self.source).is_dir():
            raise SetupError(f"The pretrained weights in {self.source} are missing. {remedy}")
        folder = _snapshot(self.source, self.revision) if self.revision else Path(self.source)
        if _digest(folder) != self.digest:
            raise SetupError(f"{folder} has other weights than this model was trained on. {remedy}")
        return folder


def weights_of(model: str, revision: str | None) -> Weights:
    _require_extra()
    if (folder := Path(model).expanduser()).is_dir():
        return Weights(str(folder.resolve()), None, _digest(folder))
    folder = _snapshot(model, revision)
    if not tensor_files(folder) and not revision and (converted := _conversion(model)):
        folder = _snapshot(model, converted)
    return Weights(model, folder.name, _digest(folder))


def tensor_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_TENSORS))


def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise SetupError("Pretrained features need an extra: pip install 'sonorant[pretrained]'")


def _snapshot(name: str, revision: str | None) -> Path:
    """A copy in the hub's cache is used without asking the network."""
    from huggingface_hub import snapshot_download

    wanted = [*_CONFIGS, _TENSORS]
    with suppress(OSError, ValueError):
        kept = snapshot_download(
            name, revision=revision, allow_patterns=wanted, local_files_only=True
        )
        if tensor_files(Path(kept)):
            return Path(kept)
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # the hub's client raises its own kinds, and its HTTP library's
        cause = str(error).strip().partition("\n")[0][:200]
        raise SetupError(
            f"{name} is not a folder, and cannot be had from Hugging Face ({cause}). "
            "Check the name and the connection."
        ) from error


def _conversion(name: str) -> str | None:
    """Many older models have only a pickle, and a pull request in which the hub converted it."""
    from huggingface_hub import get_repo_discussions

    with suppress(Exception):
        for request in get_repo_discussions(name, author=_CONVERSION[0]):
            if (request.author, request.title) == _CONVERSION:
                return request.git_reference
    return None


def _digest(folder: Path) -> str:
    if not (folder / _CONFIGS[0]).is_file() or not tensor_files(folder):
        raise SetupError(
            f"{folder} needs a config.json and a model.safetensors. A pickle, such as "
            "pytorch_model.bin, could run code, so convert it with transformers' save_pretrained."
        )
    files = [
        *(folder / name for name in _CONFIGS if (folder / name).exists()),
        *tensor_files(folder),
    ]
    hashes = (_file_hash(file.resolve(), file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256(b"".join(hashes)).hexdigest()


@cache
def _file_hash(path: Path, changed: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
