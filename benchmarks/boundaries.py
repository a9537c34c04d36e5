"""Prints how near our phone boundaries are to those that phoneticians placed in a sample of TIMIT.

    python benchmarks/boundaries.py [MODEL] [--shared FOLDER]

MODEL is `english` by default. For the last row it is adapted on the hand-placed boundaries of two
speakers and measured on the others, for each of the four pairs of speakers in turn. The reference
data's own scorer does the measuring, and needs praatio.
"""

import argparse
import runpy
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import sonorant
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import write_textgrid

COLUMNS = ("% within 10 ms", "% within 20 ms", "mean ms")


def speaker_of(path):
    return path.stem.partition("_")[0]


def write_corrections(timit, speakers, folder):
    """Copy the speakers' audio, each beside a TextGrid with TIMIT's own labels."""
    for speaker in speakers:
        shutil.copytree(timit / "audio" / speaker, folder / speaker, copy_function=shutil.copyfile)
        (folder / speaker).chmod(0o755)
        for phones in timit.glob(f"boundaries/{speaker}_*.phn"):
            rows = map(str.split, phones.read_text().splitlines())
            intervals = [Interval(int(a) / 16000, int(b) / 16000, label) for a, b, label in rows]
            path = folder / speaker / f"{phones.stem}.TextGrid"
            write_textgrid(path, [Tier.of("phones", intervals)], intervals[-1].end)


def measure(model, shared, work):
    """Yield the name and the figures of each row."""
    timit = shared / "corpora" / "timit-sample"
    score = runpy.run_path(str(shared / "tools" / "score_boundaries.py"))["score"]

    def figures(model, name, settings=None, without=()):
        sonorant.align(model, timit / "audio", work / name, settings=settings)
        for path in (work / name).rglob("*.TextGrid"):
            if speaker_of(path) in without:
                path.unlink()
        scores = score(timit / "boundaries", work / name, "phones")
        return [scores[column] for column in COLUMNS]

    trained = sonorant.train(timit / "audio", work / "model", lexicon=timit / "lexicon.txt")
    yield "trained on that audio", figures(trained, "trained")
    yield f"{model}, unrefined", figures(model, "unrefined", {"refine": False})
    yield model, figures(model, "refined")
    speakers, rows = sorted({speaker_of(path) for path in timit.glob("boundaries/*.phn")}), []
    for n in range(len(speakers) // 2):
        pair = speakers[n :: len(speakers) // 2]
        write_corrections(timit, pair, work / f"corrections-{n}")
        adapted = sonorant.adapt(model, work / f"corrections-{n}", work / f"model-{n}").model
        rows.append(figures(adapted, f"adapted-{n}", without=pair))
    yield f"{model}, adapted on two other speakers' corrections", np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="english")
    parser.add_argument("--shared", type=Path, default=Path(__file__).parents[2] / "shared")
    arguments = parser.parse_args()
    print("| phone boundaries | % within 10 ms | % within 20 ms | mean error, ms |")
    print("|---|---|---|---|")
    with TemporaryDirectory() as work:
        for name, figures in measure(arguments.model, arguments.shared, Path(work)):
            print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
