"""Compiles HCLG for a model that was saved without it, and keeps large ones in the user's cache.

A file is named by a digest of all that its graph depends on, and appears whole or not at all. So a
stale graph is never found, and two processes at worst do the same work.
"""

import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from sonorant.data.graph import SearchGraph
from sonorant.data.lexicon import Lexicon
from sonorant.formats import storage
from sonorant.interfaces.acoustics import AcousticModel
from sonorant.interfaces.search import Decoder, Language, graph_options_of
from sonorant.registry import code_version

FEWEST_CACHED = 20_000  # n-grams; a smaller graph compiles in a second or two
MOST_FILES = 4

log = logging.getLogger("sonorant")


def cached_hclg(
    decoder: Decoder, lm: Language, lexicon: Lexicon, model: AcousticModel
) -> SearchGraph:
    if lm.size < FEWEST_CACHED:
        return decoder.language_graph(lm, lexicon, model)
    key = code_version(), _graph_options(decoder), lm, lexicon, model.tree, _transitions(model)
    path = cache_folder() / f"hclg-{storage.digest(key)}.npz"
    with suppress(*storage.DAMAGE):  # An absent or damaged graph is simply compiled again.
        return _read(path)
    log.warning("Compiling the decoding graph, which is done once and kept in %s.", path.parent)
    graph = decoder.language_graph(lm, lexicon, model)
    try:
        storage.write_value(path, graph)
    except OSError as error:
        log.warning(
            "The graph cannot be kept (%s), so the next run will compile it again. "
            "Set XDG_CACHE_HOME to a folder that you can write in.",
            error,
        )
    _remove_least_used(path.parent)
    return graph


def cache_folder() -> Path:
    """Return Sonorant's folder in XDG_CACHE_HOME, or else in the system's usual place."""
    usual = {"darwin": "~/Library/Caches", "win32": "~/AppData/Local"}.get(sys.platform, "~/.cache")
    # Unlike Path.expanduser, this does not raise for a user who has no home.
    parent = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(usual)  # noqa: PTH111
    return Path(parent, "sonorant")


def _graph_options(decoder: Decoder) -> object:
    return type(decoder).__qualname__, graph_options_of(decoder)


def _transitions(model: AcousticModel) -> object:
    """A graph holds only the transitions of Kaldi's models. Others are read from the model."""
    return model.topology.sizes if model.topology.cases is None else model.topology


def _read(path: Path) -> SearchGraph:
    graph = storage.read_value(path)
    if not isinstance(graph, SearchGraph):
        raise ValueError(f"{path} holds no graph")
    with suppress(OSError):  # A read-only cache still serves.
        path.touch()
    return graph


def _remove_least_used(folder: Path) -> None:
    with suppress(OSError):  # Another process may be removing them too.
        files = sorted(folder.glob("hclg-*.npz"), key=lambda file: file.stat().st_mtime_ns)
        for file in files[:-MOST_FILES]:
            file.unlink()
