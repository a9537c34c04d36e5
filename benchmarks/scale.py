"""The alphadigits recipe's time and memory at the real corpus's size, on synthetic speech.

The demo's speakers are repeated under new numbers, so the error rates mean nothing.
"""

from pathlib import Path

import soundfile

from harness import SONORANT, parser, timed
from sonorant.evaluation.results import Table
from sonorant.formats.files import write_lines

DEMO = Path(__file__).parents[1] / "recipes/demo"


def write_corpus(out, count):
    sources = sorted(DEMO.glob("speech/*"))
    for folder in ("wav", "corpus"):
        (out / folder).mkdir(parents=True)
    for source in sources:
        soundfile.write(out / "wav" / f"{source.stem}.wav", *soundfile.read(source))
    for n in range(count):
        stem, name = sources[n % len(sources)].stem, f"AD-{n // 24}.p{n % 24}"
        (out / "corpus" / f"{name}.wav").symlink_to(out / "wav" / f"{stem}.wav")
        (out / "corpus" / f"{name}.txt").symlink_to(DEMO / "trans" / f"{stem}.txt")
    write_lines(out / "corpus/SYNTHETIC.txt", [__doc__])
    return out / "corpus"


def main():
    options = parser(__doc__)
    options.add_argument("--utterances", type=int, default=56_329, help="92 %% are for training")
    options.add_argument("--systems", default="tri+svm")
    arguments = options.parse_args()
    corpus, systems = write_corpus(arguments.out, arguments.utterances), arguments.systems
    flags = "--corpus", corpus, "--set", f"systems={systems}", "--out", arguments.out / "run"
    row = systems, arguments.utterances, *timed(*SONORANT, "run", "alphadigits", *flags)
    print(Table(["systems", "utterances", "seconds", "peak MB"], [row]))


if __name__ == "__main__":
    main()
