"""Measures how far an alignment's boundaries lie from those of a reference.

The start of each paired word or phone is scored, and so is its end where a pause follows it in the
reference. A positive error is late.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sonorant.data.tiers import Interval, Tier
from sonorant.data.words import as_id, composed
from sonorant.errors import SonorantError, listing
from sonorant.formats.annotations import formats_by_suffix, read_tiers
from sonorant.formats.folder import files_under
from sonorant_annotations.pairing import paired
from sonorant_annotations.timit import read_timit

_PAUSES = {"", "sil", "<sil>", "sp", "pau", "h#", "<eps>"}
_SHORTEST_PAUSE = 1e-4  # seconds
_TOLERANCES = (10, 20, 50)  # milliseconds
_TIMIT_SUFFIXES = {"phone": ".phn", "word": ".wrd"}

log = logging.getLogger("sonorant")


def score_boundaries(reference: Path, hypothesis: Path) -> dict[str, dict[str, float]]:
    """Return the figures of `phones` and of `words`, where both sides have such tiers."""
    figures, missing = {}, set[Path]()
    for unit in ("phone", "word"):
        errors = list[float]()
        files = _file_pairs(reference, hypothesis, unit)
        for reference_file, hypothesis_file in files.items():
            segments = _segments(reference_file, unit)
            partners = _segments(hypothesis_file, unit) if hypothesis_file else []
            errors += _errors(segments, partners)
            if segments and not partners:
                missing.add(reference_file)
        if errors:
            absent = sum(file is None for file in files.values())
            figures[f"{unit}s"] = _figures(errors) | {"missing_files": absent}
    if not figures:
        raise SonorantError(
            f"{reference} and {hypothesis} have no boundaries to compare. Give TextGrids of the "
            "same names, with tiers called words or phones."
        )
    if missing:
        names = listing(sorted({file.stem for file in missing}))
        log.warning("%s lacks the words or phones of %s, which are left out.", hypothesis, names)
    return figures


def _file_pairs(reference: Path, hypothesis: Path, unit: str) -> dict[Path, Path | None]:
    """Pair files by their folders and stem, as `align` names them, or else by their stem alone."""
    references, hypotheses = _files(reference, unit), _files(hypothesis, unit)
    if reference.is_file() and hypothesis.is_file():
        return dict(zip(references.values(), hypotheses.values(), strict=False))
    by_stem, reference_stems = defaultdict(list), defaultdict(list)
    for file in hypotheses.values():
        by_stem[as_id(file.stem)].append(file)
    for file in references.values():
        reference_stems[as_id(file.stem)].append(file)
    pairs = {}
    for name, file in references.items():
        namesakes = by_stem[as_id(file.stem)]
        is_ambiguous = len(namesakes) * len(reference_stems[as_id(file.stem)]) > 1
        if name not in hypotheses and is_ambiguous:
            raise SonorantError(
                f"Several files are called {file.stem}, so {file} has no sure partner. "
                "Give both folders the same sub-folders."
            )
        pairs[file] = hypotheses.get(name) or next(iter(namesakes), None)
    return pairs


def _files(path: Path, unit: str) -> dict[str, Path]:
    """Return the files by name. Of those with one stem, TIMIT's is taken, and then a TextGrid."""
    if not path.exists():
        raise SonorantError(f"{path} does not exist. Give a TextGrid, or a folder of them.")
    if path.is_file():
        is_other_unit = path.suffix.lower() in {*_TIMIT_SUFFIXES.values()} - {_TIMIT_SUFFIXES[unit]}
        return {} if is_other_unit else {as_id(path.stem): path}
    files = files_under(path)
    return {
        as_id("-".join(file.relative_to(path).with_suffix("").parts)): file
        for suffix in (*formats_by_suffix(), ".textgrid", _TIMIT_SUFFIXES[unit])
        for file in files
        if file.suffix.lower() == suffix
    }


def _segments(path: Path, unit: str) -> list[Interval]:
    """Return all the speakers' segments, without pauses, letter case or stress digits."""
    if path.suffix.lower() in _TIMIT_SUFFIXES.values():
        return read_timit(path)
    intervals = (i for tier in read_tiers(path) if _has_unit(tier, unit) for i in tier.intervals)
    return sorted(
        Interval(start, end, composed(re.sub(r"\d$", "", label)))
        for start, end, text in intervals
        if (label := text.strip().lower()) not in _PAUSES
    )


def _has_unit(tier: Tier, unit: str) -> bool:
    return not tier.points and tier.name.strip().lower().removesuffix("s").endswith(unit)


def _errors(reference: Sequence[Interval], hypothesis: Sequence[Interval]) -> Iterator[float]:
    """Yield the signed error of each boundary, in milliseconds."""
    for i, j in paired([s.text for s in reference], [s.text for s in hypothesis]):
        yield 1000 * (hypothesis[j].start - reference[i].start)
        if i + 1 == len(reference) or reference[i + 1].start - reference[i].end > _SHORTEST_PAUSE:
            yield 1000 * (hypothesis[j].end - reference[i].end)


def _figures(errors: Sequence[float]) -> dict[str, float]:
    sizes = np.abs(errors)
    # Rounding keeps an error of exactly 10 ms within 10 ms, whatever its last binary digit.
    figures = {f"within_{ms}_ms": 100 * np.mean(sizes.round(6) <= ms) for ms in _TOLERANCES}
    figures |= {
        "mean_ms": sizes.mean(),
        "median_ms": np.median(sizes),
        "bias_ms": np.median(errors),
    }
    return {name: float(value) for name, value in figures.items()} | {"boundaries": len(errors)}
