"""Any file of articulograph tracks, and the phone labels that may go with it."""

from contextlib import suppress
from pathlib import Path

from sonorant import registry
from sonorant.data.track import Phone, Track
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines
from sonorant.interfaces.tracks import RecognisingFormat, TrackFormat, TrackHints
from sonorant_ema.formats.checking import reading, valid_track

_HTK_SECONDS = 1e-7


def track_formats() -> dict[str, TrackFormat]:
    """Return the formats by name. One that is broken shows in `sonorant plugins`."""
    formats = {}
    for name in registry.installed().names("track-format"):
        with suppress(SonorantError):
            formats[name] = registry.create("track-format", name)
    return formats


def format_of(path: Path) -> TrackFormat | None:
    """Return a format that recognises the file, or else the first that owns its suffix."""
    candidates = [f for f in track_formats().values() if path.suffix.lower() in f.suffixes]
    recognising = (f for f in candidates if isinstance(f, RecognisingFormat) and f.recognises(path))
    owning = (f for f in candidates if not isinstance(f, RecognisingFormat))
    return next(recognising, None) or next(owning, None)


def read_track(path: Path, hints: TrackHints | None = None) -> Track:
    """Read millimetres. A file that no format claims is taken for a table with a time column."""
    track_format = format_of(path) or registry.create("track-format", "csv")
    with reading(path):
        return valid_track(track_format.read(path, hints or TrackHints()), str(path))


def read_phones(path: Path) -> tuple[Phone, ...]:
    """Read `start end phone` lines, in seconds or in HTK's whole units of 100 ns.

    A `.lab` file may be a plain transcript, which has no phones.
    """
    try:
        rows = (line.split()[:3] for _, line in read_lines(path))
        phones = [Phone(name, float(start), float(end)) for start, end, name in rows]
    except ValueError:
        return ()
    unit = _HTK_SECONDS if any(phone.end > 1e5 for phone in phones) else 1
    return tuple(Phone(name, start * unit, end * unit) for name, start, end in phones)
