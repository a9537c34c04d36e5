"""Aligns words and phones with PocketSphinx's own English model, in the two passes of its manual.

Usage: pocketsphinx_aligner.py AUDIO LEXICON OUT. It imports only pocketsphinx and soundfile.
"""

import sys
from pathlib import Path

import soundfile
from pocketsphinx import Decoder

FRAME_SECONDS = 0.01


def decode(decoder, samples):
    decoder.start_utt()
    decoder.process_raw(samples.tobytes(), full_utt=True)
    decoder.end_utt()


def textgrid(tiers):
    """Return Praat's short text format, for tiers of PocketSphinx's entries."""
    end = max(entry.start + entry.duration for entry in tiers["phones"]) * FRAME_SECONDS
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, end, "<exists>", 2]
    for name, entries in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, end, len(entries)]
        for entry in entries:
            times = entry.start * FRAME_SECONDS, (entry.start + entry.duration) * FRAME_SECONDS
            lines += [*times, '"{}"'.format(entry.name.partition("(")[0])]
    return "".join(f"{line}\n" for line in lines)


def main(audio, lexicon, out):
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    pronunciations = dict(line.split(maxsplit=1) for line in lexicon.read_text().splitlines())
    out.mkdir(parents=True, exist_ok=True)
    for path in sorted(audio.rglob("*.flac")):
        text = path.with_suffix(".txt").read_text()
        for word in text.split():
            if not decoder.lookup_word(word):
                decoder.add_word(word, pronunciations[word].upper())
        samples = soundfile.read(path, dtype="int16")[0]
        decoder.set_align_text(text.strip())
        decode(decoder, samples)
        try:
            decoder.set_alignment()
            decode(decoder, samples)
        except RuntimeError:
            print(f"PocketSphinx could not align {path.name}.", file=sys.stderr)
            continue
        alignment = decoder.get_alignment()
        tiers = {"words": list(alignment.words()), "phones": list(alignment.phones())}
        (out / f"{path.stem}.TextGrid").write_text(textgrid(tiers))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
