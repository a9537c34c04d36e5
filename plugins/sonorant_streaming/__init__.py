"""Audio that must be divided into utterances: live streams, and long recordings.

`features.py` turns chunks of any size into fixed blocks of frames. `stream.py` feeds them to a
search and ends an utterance at each pause, and `command.py` reads and writes the pipes.
`pieces.py` divides a whole recording for `decode`.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "recognise-pieces", "sonorant_streaming.pieces:recognise_pieces")
    register("command", "stream", "sonorant_streaming.stream:AudioStream")
    register("command", "stream-pcm", "sonorant_streaming.command:stream_pcm")
