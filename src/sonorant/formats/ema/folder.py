"""A folder of recordings with their tracks: MOCHA's, Carstens' or any that pairs files by stem."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.track import EmaRecording, Phone, Track
from sonorant.errors import SonorantError, listing, suggestion
from sonorant.formats import audio
from sonorant.formats.ema import mview
from sonorant.formats.ema.tracks import READERS, read_phones, read_track
from sonorant.formats.folder import files_under
from sonorant.options import option

LONGEST_SECONDS = 2 * 3600  # of one recording
MOCHA_CHANNELS = tuple(f"{c}_{a}" for c in ("li", "ul", "ll", "tt", "tb", "td", "v") for a in "xy")
_MOCHA_NAME = re.compile(r"([fm][a-z]{3}\d)_\d{3}")
_MOST_SECONDS = 6 * 3600  # of a folder, which is held in memory


def read_sound(utterance: Utterance) -> tuple[Array, int, tuple[Phone, ...]]:
    """Return the samples and rate of an audio or MVIEW file, and the phones of the latter."""
    if utterance.audio.lower().endswith(".mat"):
        return mview.read_speech(Path(utterance.audio))
    if audio.probe(utterance)[0] > LONGEST_SECONDS:
        raise SonorantError(f"{utterance.audio} is over the limit of two hours. Split it.")
    return *audio.read_audio(utterance), ()


@dataclass(frozen=True)
class EmaReader:
    """Which files and channels to read. `sensors` and `axes` are the sensor map."""

    speaker: str = option("", "read only files whose names start with this, such as fsew0")
    sensors: tuple[str, ...] = option((), "coils to keep, each NAME or NAME:COIL, as in tt:ch3")
    axes: tuple[str, ...] = option((), "axes to keep, such as x,z")
    scale: float = option(1.0, "millimetres in one unit of the files; 10 for centimetres", above=0)

    def read(self, folder: Path, faults: dict[str, str]) -> list[EmaRecording]:
        """Return the takes in the natural order of their names. Add the rest to `faults`."""
        if not folder.is_dir():
            raise SonorantError(
                f"{folder} is not a folder. Give the one that holds the recordings."
            )
        files = [f for f in files_under(folder) if f.stem.lower().startswith(self.speaker.lower())]
        tracks, labels = _by_stem(files, READERS), _by_stem(files, {".lab"})
        sounds = _by_stem(files, {".mat"}) | _by_stem(files, audio.SUFFIXES)
        _require_one_speaker(folder, tracks.keys() & sounds.keys())
        takes, seconds = list[EmaRecording](), 0.0
        for key in sorted(tracks.keys() | sounds.keys(), key=_natural):
            try:
                takes.append(_take(sounds.get(key), tracks.get(key), labels.get(key)))
                seconds += takes[-1].seconds
            except SonorantError as error:
                faults[(sounds | tracks)[key].stem] = str(error)
            if seconds > _MOST_SECONDS:
                raise SonorantError(f"{folder} is over the limit of six hours. Give a part of it.")
        if not takes:
            raise SonorantError(f"{folder} has no usable recording. {next(iter(faults.values()))}")
        return self._mapped(takes)

    def _mapped(self, takes: list[EmaRecording]) -> list[EmaRecording]:
        """Give all takes the same channels. Letter case does not tell channels apart."""
        spellings = {c.lower(): c for take in reversed(takes) for c in take.track.channels}
        found = list(dict.fromkeys(c.lower() for take in takes for c in take.track.channels))
        chosen = self._chosen(found)
        names = tuple(chosen if self.sensors else (spellings[name] for name in chosen))

        def mapped(track: Track) -> Track:
            track = replace(track, channels=tuple(map(str.lower, track.channels)))
            values = self.scale * track.with_channels(list(chosen.values())).values
            return replace(track, values=values, channels=names)

        return [replace(t, track=mapped(t.track), position=n) for n, t in enumerate(takes)]

    def _chosen(self, found: list[str]) -> dict[str, str]:
        """Return the channel in the files for each one that is kept."""
        if not self.sensors and set(found) >= {*MOCHA_CHANNELS, "bn_x"}:
            found = list(MOCHA_CHANNELS)  # the other two coils only track the head
        parts = [name.rpartition("_") for name in found]
        coils, axes = ({part[n] for part in parts} for n in (0, 2))
        kept = [_known(axis.lower(), axes, "axis") for axis in self.axes] or axes
        chosen = {} if self.sensors else {"".join(p): "".join(p) for p in parts if p[2] in kept}
        for sensor in self.sensors:
            name, coil = sensor.partition(":")[0], sensor.rpartition(":")[2].lower()
            coil = _known(f"ch{coil}" if coil.isdigit() else coil, coils, "coil")
            chosen |= {f"{name}_{p[2]}": "".join(p) for p in parts if p[0] == coil and p[2] in kept}
        return chosen


def _known(name: str, known: Collection[str], kind: str) -> str:
    if name not in known:
        raise SonorantError(f"The tracks have no {kind} '{name}'. {suggestion(name, known)}")
    return name


def _by_stem(files: list[Path], suffixes: Collection[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    # Carstens' software keeps positions from before head correction in rawpos.
    for file in (f for f in files if f.suffix.lower() in suffixes and f.parent.name != "rawpos"):
        if (first := found.setdefault(file.stem.lower(), file)) != file:
            raise SonorantError(f"{first} and {file} claim the same recording. Remove one.")
    return found


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _require_one_speaker(folder: Path, stems: Collection[str]) -> None:
    if not stems:
        raise SonorantError(
            f"{folder} has no audio with a track of the same name, such as a.wav and a.csv. "
            f"Tracks end in {listing(READERS)}."
        )
    if len(speakers := mocha_speakers(stems)) > 1:
        raise SonorantError(
            f"{folder} has the speakers {listing(speakers)}, and a model describes one. "
            f"Choose with --set speaker={speakers[0]}."
        )


def _take(sound: Path | None, track_file: Path | None, labels: Path | None) -> EmaRecording:
    if not (sound and track_file):
        lacks = "track" if sound else "audio"
        raise SonorantError(f"{sound or track_file} has no {lacks} of the same name. Add it.")
    (samples, rate, phones), track = (
        read_sound(Utterance("", "", str(sound))),
        read_track(track_file),
    )
    seconds, end = len(samples) / rate, track.times[-1]
    if track.start >= seconds or not 0 < end < 3 * seconds + 5:
        raise SonorantError(
            f"{track_file} runs from {track.start:g} to {end:g} s, but its audio lasts "
            f"{seconds:.2f} s. Give times in seconds from the start of the audio."
        )
    return EmaRecording(sound.stem, samples, rate, track, read_phones(labels) if labels else phones)


def mocha_speakers(stems: Iterable[str]) -> list[str]:
    """Return the speakers of those names that have MOCHA's form."""
    return sorted({match[1] for stem in stems if (match := _MOCHA_NAME.fullmatch(stem.lower()))})
