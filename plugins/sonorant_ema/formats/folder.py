"""A folder of recordings with their tracks: MOCHA's, Carstens' or any that pairs files by stem."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from sonorant.data import Array
from sonorant.data.corpus import Utterance
from sonorant.data.mocha_layout import MOCHA_CHANNELS
from sonorant.data.track import EmaRecording, Phone
from sonorant.errors import SonorantError, listing
from sonorant.formats import audio
from sonorant.formats.folder import files_under
from sonorant.formats.ledger import users_files
from sonorant.interfaces.tracks import RecognisingFormat, TrackHints
from sonorant_ema.formats import mview
from sonorant_ema.formats.checking import channel_key
from sonorant_ema.formats.tracks import format_of, read_phones, read_track, track_formats

LONGEST_SECONDS = 2 * 3600  # of one recording
_MOCHA_NAME = re.compile(r"([fm][a-z]{3}\d)_\d{3}")
_MOST_SECONDS = 6 * 3600  # of a folder, which is held in memory


def read_sound(utterance: Utterance) -> tuple[Array, int, tuple[Phone, ...]]:
    """Return the samples and rate of an audio or MVIEW file, and the phones of the latter."""
    if utterance.audio.lower().endswith(".mat"):
        return mview.read_speech(Path(utterance.audio))
    if audio.audio_info(utterance).seconds > LONGEST_SECONDS:
        raise SonorantError(f"{utterance.audio} is over the limit of two hours. Split it.")
    return *audio.read_audio(utterance), ()


def read_recordings(
    folder: Path, faults: dict[str, str], prefix: str = "", hints: TrackHints | None = None
) -> list[EmaRecording]:
    """Return the recordings whose names start with `prefix`, in the natural order of their names.

    All have the same channels. The reason for each recording that is left out goes into `faults`.
    """
    if not folder.is_dir():
        raise SonorantError(f"{folder} is not a folder. Give the one that holds the recordings.")
    files = [file for file in files_under(folder) if file.stem.lower().startswith(prefix.lower())]
    tracks = _track_files(files)
    labels = _by_stem(files, {".lab"})
    sounds = _by_stem(users_files(files, {".mat"}), {".mat"}) | _by_stem(files, audio.SUFFIXES)
    _require_one_speaker(folder, tracks.keys() & sounds.keys())
    recordings: list[EmaRecording] = []
    seconds = 0.0
    for stem in sorted(tracks.keys() | sounds.keys(), key=_natural):
        try:
            paths = sounds.get(stem), tracks.get(stem), labels.get(stem)
            recordings.append(_read(*paths, hints or TrackHints()))
            seconds += recordings[-1].seconds
        except SonorantError as error:
            faults[(sounds | tracks)[stem].stem] = str(error)
        if seconds > _MOST_SECONDS:
            raise SonorantError(f"{folder} is over the limit of six hours. Give a part of it.")
    if not recordings:
        raise SonorantError(f"{folder} has no usable recording. {next(iter(faults.values()))}")
    return with_the_same_channels(recordings)


def moving_channels(channels: Collection[str]) -> list[str]:
    """Leave out MOCHA's two reference coils, which only track the head."""
    return list(MOCHA_CHANNELS if set(channels) >= {*MOCHA_CHANNELS, "bn_x"} else channels)


def with_the_same_channels(recordings: list[EmaRecording]) -> list[EmaRecording]:
    """Give each recording every channel, under the first spelling that the channel has."""
    spellings: dict[str, str] = {}
    tracks = []
    for recording in recordings:
        channels = recording.track.channels
        names = tuple(spellings.setdefault(channel_key(c), c) for c in channels)
        tracks.append(replace(recording.track, channels=names))
    return [
        replace(recording, track=tracks[n].with_channels(list(spellings.values())), position=n)
        for n, recording in enumerate(recordings)
    ]


def _track_files(files: list[Path]) -> dict[str, Path]:
    """Return the file of each recording's track.

    Tracks that `ema predict` wrote beside the audio are not measurements. A suffix such as `.txt`
    counts only if a format recognises the file, and the recording has no other track.
    """
    formats = track_formats().values()
    owned = {s for f in formats if not isinstance(f, RecognisingFormat) for s in f.suffixes}
    shared = {suffix for f in formats for suffix in f.suffixes} - owned
    tracks = _by_stem(users_files(files, owned), owned)
    others = (file for file in users_files(files, shared) if file.stem.lower() not in tracks)
    return tracks | _by_stem(list(filter(format_of, others)), shared)


def _by_stem(files: list[Path], suffixes: Collection[str]) -> dict[str, Path]:
    paths: dict[str, Path] = {}
    # Carstens' software keeps positions from before head correction in rawpos.
    for file in (f for f in files if f.suffix.lower() in suffixes and f.parent.name != "rawpos"):
        if (first := paths.setdefault(file.stem.lower(), file)) != file:
            raise SonorantError(f"{first} and {file} claim the same recording. Remove one.")
    return paths


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _require_one_speaker(folder: Path, stems: Collection[str]) -> None:
    if not stems:
        suffixes = dict.fromkeys(s for f in track_formats().values() for s in f.suffixes)
        raise SonorantError(
            f"{folder} has no audio with a track of the same name, such as a.wav and a.csv. "
            f"Tracks end in {listing(suffixes, 20)}."
        )
    if len(speakers := mocha_speakers(stems)) > 1:
        raise SonorantError(
            f"{folder} has the speakers {listing(speakers)}, and a model describes one. "
            f"Choose with --set speaker={speakers[0]}."
        )


def _read(
    sound: Path | None, track_file: Path | None, labels: Path | None, hints: TrackHints
) -> EmaRecording:
    if not (sound and track_file):
        lacks = "track" if sound else "audio"
        raise SonorantError(f"{sound or track_file} has no {lacks} of the same name. Add it.")
    samples, rate, phones = read_sound(Utterance("", "", str(sound)))
    track = read_track(track_file, hints._replace(seconds=len(samples) / rate))
    phones = read_phones(labels) if labels else phones
    recording = EmaRecording(sound.stem, samples, rate, track, phones)
    require_common_time(recording, str(track_file))
    return recording


def require_common_time(recording: EmaRecording, place: str) -> None:
    """Raise if the times of the track, which `place` names, cannot be those of its audio."""
    seconds, (start, end) = recording.seconds, recording.track.times[[0, -1]]
    if start >= seconds or not 0 < end < 3 * seconds + 5:
        raise SonorantError(
            f"{place} runs from {start:g} to {end:g} s, but its audio lasts "
            f"{seconds:.2f} s. Give times in seconds from the start of the audio, "
            "name their unit, as in `time (ms)`, or give the track's rate."
        )


def mocha_speakers(stems: Iterable[str]) -> list[str]:
    """Return the speakers of those names that have MOCHA's form."""
    return sorted({match[1] for stem in stems if (match := _MOCHA_NAME.fullmatch(stem.lower()))})
