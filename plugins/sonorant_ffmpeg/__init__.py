"""Decodes videos, and the audio files that libsndfile cannot read whole."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "soundtrack", "sonorant_ffmpeg.containers:soundtrack")
