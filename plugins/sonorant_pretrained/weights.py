"""What a saved model records of its pretrained weights, so that it finds exactly those again."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sonorant.errors import SetupError
from sonorant_pretrained import files, hub
from sonorant_pretrained.files import AudioSettings

MOVED = "SONORANT_WEIGHTS"  # This variable names the folder of a saved model's weights.


@dataclass(frozen=True)
class Weights:
    """A hub name and its commit, or a folder, and the SHA-256 of the configuration and tensors.

    The `audio` settings are kept here and not in the digest, because their files are optional and
    can reach a hub cache later. Models of format 1 have none here. With `may_round`, the network
    multiplies in bfloat16 on a CPU that has it.
    """

    source: str
    revision: str | None
    digest: str
    audio: tuple[int, bool] | None = None
    may_round: bool = False

    def locate(self) -> tuple[Path, AudioSettings]:
        """Return the folder of exactly these weights, downloaded if need be, and their settings."""
        _require_extra()
        if (moved := os.environ.get(MOVED)) and (audio := self._audio_if_in(Path(moved))):
            return Path(moved), audio
        remedy = f"Set {MOVED} to a folder with the original files, or train again."
        if not self.revision and not Path(self.source).is_dir():
            raise SetupError(f"The pretrained weights in {self.source} are missing. {remedy}")
        folder = hub.snapshot(self.source, self.revision) if self.revision else Path(self.source)
        if audio := self._audio_if_in(folder):
            return folder, audio
        raise SetupError(f"{folder} has other weights than this model was trained on. {remedy}")

    def _audio_if_in(self, folder: Path) -> AudioSettings | None:
        """Return the audio settings of training, or None if `folder` has other weights."""
        _require_network(folder)
        if self.audio:
            return AudioSettings(*self.audio) if _network_digest(folder) == self.digest else None
        # In format 1, the digest also covered any preprocessor file and variants of the tensors
        # that were there at the time. So the match tells which settings training saw.
        preprocessor = list(folder.glob(files.PREPROCESSOR_CONFIG))
        for tensors in (files.tensor_files(folder), sorted(folder.glob(files.ALL_TENSORS))):
            for configs in (preprocessor, []):
                if files.digest_of([folder / files.CONFIG, *configs, *tensors]) == self.digest:
                    return files.audio_settings(folder, [path.name for path in configs])
        return None


def weights_of(model: str, revision: str | None, may_round: bool = False) -> Weights:
    """Return the record of a folder, or of a model on the Hugging Face hub."""
    _require_extra()
    folder = Path(model).expanduser()
    if folder.is_dir():
        source, commit = str(folder.resolve()), None
    else:
        folder = hub.model_folder(model, revision)
        source, commit = model, folder.name
    _require_network(folder)
    return Weights(source, commit, _network_digest(folder), files.audio_settings(folder), may_round)


def _network_digest(folder: Path) -> str:
    return files.digest_of([folder / files.CONFIG, *files.tensor_files(folder)])


def _require_extra() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise SetupError("Pretrained features need an extra: pip install 'sonorant[pretrained]'")


def _require_network(folder: Path) -> None:
    if not files.has_network(folder):
        raise SetupError(
            f"{folder} needs a config.json, and a model.safetensors or all of its shards. A "
            "pickle, such as pytorch_model.bin, could run code, so convert it with transformers' "
            "save_pretrained."
        )
