"""Praat's TextGrids and ELAN's `.eaf` files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from sonorant.data.tiers import Interval, Tier
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines

SUFFIXES = (".eaf", ".textgrid")
MOST_BYTES = 200 << 20
_INSTANT = 1e-8  # seconds
_HEAD = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0\x20
xmax = {}\x20
tiers? <exists>\x20
size = {}\x20
item []: """
_TIER = """    item [{}]:
        class = "{}"\x20
        name = "{}"\x20
        xmin = 0\x20
        xmax = {}\x20
        {}: size = {} """
_INTERVALS = (
    "IntervalTier",
    "intervals",
    """        intervals [%d]:
            xmin = %s\x20
            xmax = %s\x20
            text = "%s" """,
)
_POINTS = (
    "TextTier",
    "points",
    """        points [%d]:
            number = %s%.0s\x20
            mark = "%s" """,
)


def read_tiers(path: Path) -> list[Tier]:
    """Return each tier with its annotated intervals, in order of time."""
    program, read = ("ELAN", _elan) if path.suffix.lower() == ".eaf" else ("Praat", _praat)
    if path.stat().st_size > MOST_BYTES:
        raise SonorantError(f"{path} is over the limit of {MOST_BYTES >> 20} MB. Split it.")
    try:
        return list(read(path))
    except Exception as error:  # both libraries raise many kinds, and bare Exception too
        cause = " ".join(str(error).split())[:120] or type(error).__name__
        raise SonorantError(
            f"{path} cannot be read ({cause}). Open it in {program}, and save it again as text."
        ) from error


def write_textgrid(path: Path, tiers: Sequence[Tier], seconds: float) -> None:
    """Write Praat's long text form. A tier whose name is taken gets a number."""
    end = max([seconds, *(interval.end for tier in tiers for interval in tier.intervals)])
    lines, names = [_HEAD.format(end, len(tiers))], list[str]()
    for number, (name, intervals, points, _) in enumerate(tiers, 1):
        choices = [name, *(f"{name} {n + 2}" for n in range(len(tiers)))]
        names.append(next(free for free in choices if free not in names))
        rows = sorted(intervals) if points else list(_tiled(intervals, end))
        kind, items, item = _POINTS if points else _INTERVALS
        lines.append(_TIER.format(number, kind, _quoted(names[-1]), end, items, len(rows)))
        lines += [item % (n, a, b, _quoted(text)) for n, (a, b, text) in enumerate(rows, 1)]
    write_lines(path, ["\n".join(lines)])


def _quoted(text: str) -> str:
    return text.strip().replace('"', '""')


def _tiled(intervals: Sequence[Interval], seconds: float) -> Iterator[tuple[float, float, str]]:
    """Praat has no gaps or overlaps in a tier, so an interval starts where the last one ends."""
    reached = 0.0
    for start, end, text in [*sorted(intervals), (seconds, seconds, "")]:
        if start > reached + _INSTANT:
            yield reached, start, ""
            reached = start
        if end > reached:
            yield reached, end, text
            reached = end


def _praat(path: Path) -> Iterator[Tier]:
    from praatio import textgrid

    for tier in textgrid.openTextgrid(str(path), False, "silence", "rename").tiers:
        rows = [Interval(float(e[0]), float(e[-2]), e[-1]) for e in tier.entries]
        yield Tier(tier.name, rows, isinstance(tier, textgrid.PointTier))


def _elan(path: Path) -> Iterator[Tier]:
    from pympi import Eaf

    document = Eaf(str(path), suppress_version_warning=True)
    for name in document.get_tier_names():
        rows = (row for row in document.get_annotation_data_for_tier(name) if row[2].strip())
        intervals = []
        # Subdivisions share their parent's times, or have none of their own.
        for (start, end), same in groupby(_timed(rows), lambda row: row[:2]):
            intervals.append(Interval(start / 1000, end / 1000, " ".join(row[2] for row in same)))
        dependent = bool(document.get_parameters_for_tier(name).get("PARENT_REF"))
        yield Tier(name, sorted(intervals), dependent=dependent)


def _timed(rows: Iterator[tuple[int | None, int | None, str]]) -> Iterator[tuple[int, int, str]]:
    first, texts = None, list[str]()
    for start, end, text, *_ in rows:
        first, texts = start if first is None else first, [*texts, text]
        if first is not None and end is not None:
            yield first, end, " ".join(texts)
            first, texts = None, []
