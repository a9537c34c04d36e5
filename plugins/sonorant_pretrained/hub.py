"""Finds a model's files in the Hugging Face cache, and downloads them if they are not there.

Other programs share that cache and fetch only the files that they need, so the folder of a commit
may be partly filled, and may gain files later.
"""

import filecmp
import logging
from contextlib import suppress
from pathlib import Path

from sonorant.errors import SetupError, listing
from sonorant_pretrained.files import (
    ADDED_TOKENS,
    ALL_TENSORS,
    AUDIO_CONFIGS,
    CONFIG,
    TOKENISER,
    VOCABULARY,
    has_network,
)

# The author and title of the pull request in which the hub converts a pickle to safetensors.
_CONVERSION = "SFconvertbot", "Adding `safetensors` variant of this model"

log = logging.getLogger("sonorant")


def model_folder(name: str, revision: str | None) -> Path:
    """Return the folder of a revision or, if the default one has only a pickle, its conversion."""
    if revision:
        return snapshot(name, revision)
    try:
        folder = snapshot(name, None)
    except SetupError:
        if converted := _cached_conversion(name):
            return converted
        raise
    if has_network(folder):
        return folder
    try:
        reference = _conversion_reference(name)
    except Exception:  # The hub cannot be reached, and its client raises many kinds of error.
        return _cached_conversion(name) or folder
    return snapshot(name, reference) if reference else folder


def snapshot(name: str, revision: str | None) -> Path:
    """Return the folder of one revision. A whole copy in the cache needs no connection."""
    cached = _cached(name, revision)
    if not cached or not has_network(cached):
        return _download(name, revision)
    if not any((cached / config).exists() for config in AUDIO_CONFIGS):
        # The program that fetched the network may have had no use for its audio settings.
        with suppress(SetupError):
            return _download(name, cached.name)
    return cached


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # `_download` reports a name that is not valid.
        if isinstance(config := try_to_load_from_cache(name, CONFIG, revision=revision), str):
            return Path(config).parent
    return None


def with_tokeniser(name: str, revision: str) -> Path:
    """Return the folder of one commit, with the files that name a CTC model's labels."""
    try:
        return _download(name, revision, [VOCABULARY, ADDED_TOKENS, TOKENISER])
    except SetupError:
        if (cached := _cached(name, revision)) and (cached / VOCABULARY).exists():
            return cached
        raise


def _download(name: str, revision: str | None, files: list[str] | None = None) -> Path:
    from huggingface_hub import snapshot_download

    patterns = files or [CONFIG, *AUDIO_CONFIGS, ALL_TENSORS]
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except Exception as error:  # The hub's client raises its own kinds, and its HTTP library's.
        cause = str(error).strip().partition("\n")[0][:200]
        raise SetupError(
            f"{name} is not a folder, and cannot be had from Hugging Face ({cause}). "
            "Check the name and the connection."
        ) from error


def _conversion_reference(name: str) -> str | None:
    from huggingface_hub import get_repo_discussions

    requests = get_repo_discussions(name, author=_CONVERSION[0])
    return next((r.git_reference for r in requests if (r.author, r.title) == _CONVERSION), None)


def _cached_conversion(name: str) -> Path | None:
    """Return a cached pull request with safetensors for the default revision's configuration.

    The cache does not record who made a pull request, so the user is told which one it is.
    """
    from huggingface_hub import constants, scan_cache_dir
    from huggingface_hub.errors import CacheNotFound

    try:
        repositories = scan_cache_dir(constants.HF_HUB_CACHE).repos
    except CacheNotFound:
        return None
    default = _cached(name, None)
    folders = {
        reference: revision.snapshot_path
        for repository in repositories
        if (repository.repo_type, repository.repo_id) == ("model", name)
        for reference, revision in repository.refs.items()
        if Path(reference).parent == Path("refs/pr")
        and has_network(revision.snapshot_path)
        and (not default or filecmp.cmp(default / CONFIG, revision.snapshot_path / CONFIG, False))
    }
    if len(set(folders.values())) > 1:
        raise SetupError(
            f"Hugging Face cannot be reached, and its cache has several versions of {name}: "
            f"{listing(sorted(folders))}. Choose one with --set features.revision=NAME."
        )
    for reference, folder in folders.items():
        log.warning(
            "Hugging Face cannot be reached, so the cached %s of %s is used.", reference, name
        )
        return folder
    return None
