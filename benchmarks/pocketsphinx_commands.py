"""Recognises a JSGF grammar with PocketSphinx's own English model, and its default settings.

Usage: pocketsphinx_commands.py GRAMMAR. It reads a path on each line of standard input, and prints
a line of words for each. It imports only pocketsphinx and soundfile.
"""

import sys

import soundfile
from pocketsphinx import Decoder


def main(grammar):
    decoder = Decoder(lm=None, loglevel="FATAL")
    if not decoder.lookup_word("rubout"):
        decoder.add_word("rubout", "R AH B AW T", False)
    decoder.add_jsgf_file("commands", grammar)
    decoder.activate_search("commands")
    for path in sys.stdin.read().splitlines():
        decoder.start_utt()
        decoder.process_raw(soundfile.read(path, dtype="int16")[0].tobytes(), full_utt=True)
        decoder.end_utt()
        print(decoder.hyp().hypstr if decoder.hyp() else "")


if __name__ == "__main__":
    main(sys.argv[1])
