"""Live audio: `Model.stream` and `sonorant stream`.

`features.py` turns chunks of any size into fixed blocks of frames. `stream.py` feeds them to a
search and ends an utterance at each pause, and `command.py` reads and writes the pipes.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "stream", "sonorant_streaming.stream:AudioStream")
    register("command", "stream-pcm", "sonorant_streaming.command:stream_pcm")
