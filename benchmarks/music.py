"""Recorded music from Debian's packages, which `fit_speech_detector.py` and `commands.py` use.

    apt-get download PACKAGE && dpkg-deb -x PACKAGE_*.deb MUSIC/PACKAGE

Do that for each package below, and unzip `music.pk3` where it lies. Reading needs ffmpeg.
"""

import subprocess

import numpy as np
import soundfile
import soxr

from sounds import RATE

TRAINING = (
    "asterisk-moh-opsound-g722",
    "drascula-music",
    "fretsonfire-songs-muldjord",
    "fretsonfire-songs-sectoid",
    "hyperrogue-music",
    "singularity-music",
)
SAMPLES = "sonic-pi-samples"  # single strokes, notes and loops, also for training
TESTING = "asc-music", "nexuiz-music", "planetblupi-music-ogg", "wesnoth-1.16-music"
_LEAST_BYTES = 300_000  # Smaller files are jingles and effects, and some of those are voices.


def tracks(folder, packages):
    paths = sorted({path.resolve() for name in packages for path in (folder / name).rglob("*")})
    return [
        path
        for path in paths
        if path.suffix in (".ogg", ".mp3", ".g722") and path.stat().st_size > _LEAST_BYTES
    ]


def beginning(path, seconds):
    """Return the first `seconds` of a file as 16-bit mono samples."""
    if path.suffix == ".g722":  # This telephone codec is at 16 kHz already.
        command = "ffmpeg", "-v", "error", "-i", path, "-t", str(seconds), "-f", "s16le", "-"
        return np.frombuffer(subprocess.check_output(command, stdin=subprocess.DEVNULL), "<i2")
    with soundfile.SoundFile(path) as file:
        channels = file.read(seconds * file.samplerate, "float32", always_2d=True)
        mono = channels @ np.full(file.channels, 1 / file.channels, np.float32)
        return (soxr.resample(mono, file.samplerate, RATE).clip(-1, 1) * 32767).astype(np.int16)


def excerpts(folder):
    """Return the first and the fourth ten seconds of each test track that is long enough."""
    starts = (beginning(path, 40) for path in tracks(folder, TESTING))
    cuts = (samples[at * RATE : (at + 10) * RATE] for samples in starts for at in (0, 30))
    return [samples for samples in cuts if len(samples) > 9.9 * RATE]
