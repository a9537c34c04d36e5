"""Isolated 8 kHz digits, as a new user might have them, cut from AN4's training speech.

Every fourth recording of each digit by each speaker is the test set. The recordings lie in one
folder, in a folder for each speaker, or are decoded one by one.
"""

from collections import Counter

import soundfile
import soxr

import sonorant
from harness import AN4, parser, write_data_directory
from sonorant import registry
from sonorant.evaluation.results import Table

LEXICON = """zero\tz ih r ow\r\nzero z iy r ow\r\none  w ah n\r\ntwo t uw \r\nthree th r iy\r
four f ao r\r\nfive f ay v\r\n\r\nsix s ih k s\r\nseven s eh v ah n\r\neight ey t\r\nnine n ay n"""
RATE = 8000


def digit_recordings(out):
    """Yield the speaker, word and samples of each digit."""
    spoken = {u.id: u for u in registry.create("corpus", "an4").read(AN4).train}
    data, digits = write_data_directory(out / "an4", spoken.values()), set(LEXICON.split())
    model = sonorant.train(data, out / "aligner", lexicon=AN4 / "etc/an4.dic")
    for key, transcript in sonorant.align(model, data, out / "aligned").transcripts.items():
        samples = soxr.resample(*soundfile.read(spoken[key].audio), RATE)
        for word in transcript.word_intervals():
            if len(word.text) > 2 and word.text.lower() in digits:
                cut = samples[round(word.start * RATE) : round(word.end * RATE)]
                yield spoken[key].speaker, word.text.lower(), cut


def write_recordings(out):
    counts = Counter()
    for speaker, word, samples in digit_recordings(out):
        counts[speaker, word] += 1
        part, name = "train" if counts[speaker, word] % 4 else "test", f"{word}_{speaker}"
        for folder in (out / "flat" / part, out / "speakers" / part / speaker):
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / f"{name}_{counts[speaker, word]}.wav"
            soundfile.write(path, samples, RATE)
            path.with_suffix(".txt").write_text(f"{word.title()}.\r\n", "utf-8-sig", newline="")
    (out / "lexicon.txt").write_text(LEXICON, "utf-8-sig", newline="")


def main():
    out, rows = parser(__doc__).parse_args().out, []
    if not (out / "lexicon.txt").exists():
        write_recordings(out)
    for layout in ("flat", "speakers"):
        data = out / layout
        model = sonorant.train(data / "train", data / "model", lexicon=out / "lexicon.txt")
        sonorant.decode(model, data / "test", data / "heard")
        total = sonorant.score(data / "test", data / "heard/text")
        files = list((data / "test").rglob("*.wav"))
        pairs = ((model.transcribe(*soundfile.read(f)).text, f.name.split("_")[0]) for f in files)
        rows.append([layout, total.words, total.errors, sum(a != b for a, b in pairs)])
    print(Table(["layout", "test takes", "errors", "errors, one by one"], rows))


if __name__ == "__main__":
    main()
