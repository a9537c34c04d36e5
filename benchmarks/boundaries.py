"""Prints how near our phone boundaries are to those that phoneticians placed in a sample of TIMIT.

    python benchmarks/boundaries.py [MODEL]

MODEL is `english` by default. For the last two rows it is adapted on the hand-placed boundaries of
two speakers and measured on the others, for each of the four pairs of speakers in turn. The
corrections are first TIMIT's own labels, and then the model's TextGrids with their boundaries moved
to TIMIT's. The reference data's own scorer does the measuring, and needs praatio.
"""

import argparse
import runpy
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import sonorant
from harness import SHARED
from sonorant.data.tiers import Interval, Tier
from sonorant.formats.annotations import write_textgrid

COLUMNS = ("% within 10 ms", "% within 20 ms", "mean ms")


def speaker_of(path):
    return path.stem.partition("_")[0]


def timit_phones(reference):
    rows = map(str.split, reference.read_text().splitlines())
    return [Interval(int(a) / 16000, int(b) / 16000, label) for a, b, label in rows]


def moved_phones(reference, aligned, scorer):
    """Return our phones in the folder `aligned`, at the times of their partners in TIMIT."""
    theirs = scorer["read_timit"](reference)
    ours = scorer["read_tier"](next(aligned.rglob(f"{reference.stem}.TextGrid")), "phones")
    pairs = sorted(scorer["pairs"](theirs, ours))
    return [Interval(*theirs[i][:2], ours[j][2]) for i, j in pairs]


def write_corrections(timit, speakers, folder, phones_of):
    """Copy the speakers' audio, each beside a TextGrid of `phones_of` its reference."""
    for speaker in speakers:
        shutil.copytree(timit / "audio" / speaker, folder / speaker, copy_function=shutil.copyfile)
        (folder / speaker).chmod(0o755)
        for reference in timit.glob(f"boundaries/{speaker}_*.phn"):
            intervals = phones_of(reference)
            path = folder / speaker / f"{reference.stem}.TextGrid"
            write_textgrid(path, [Tier.of("phones", intervals)], intervals[-1].end)


def measure(model, work):
    """Yield the name and the figures of each row."""
    timit = SHARED / "corpora" / "timit-sample"
    scorer = runpy.run_path(str(SHARED / "tools" / "score_boundaries.py"))

    def figures(model, name, settings=None, without=()):
        sonorant.align(model, timit / "audio", work / name, settings=settings)
        for path in (work / name).rglob("*.TextGrid"):
            if speaker_of(path) in without:
                path.unlink()
        scores = scorer["score"](timit / "boundaries", work / name, "phones")
        return [scores[column] for column in COLUMNS]

    trained = sonorant.train(timit / "audio", work / "model", lexicon=timit / "lexicon.txt")
    yield "trained on that audio", figures(trained, "trained")
    yield f"{model}, unrefined", figures(model, "unrefined", {"refine": False})
    yield model, figures(model, "refined")
    speakers = sorted({speaker_of(path) for path in timit.glob("boundaries/*.phn")})
    forms = {
        "TIMIT's labels": timit_phones,
        "moved boundaries": partial(moved_phones, aligned=work / "refined", scorer=scorer),
    }
    for form, phones_of in forms.items():
        rows = []
        for n in range(len(speakers) // 2):
            pair, name = speakers[n :: len(speakers) // 2], f"{form} {n}"
            write_corrections(timit, pair, work / name / "corrections", phones_of)
            adapted = sonorant.adapt(model, work / name / "corrections", work / name / "model")
            rows.append(figures(adapted.model, f"{name}/aligned", without=pair))
        yield f"{model}, adapted on two other speakers' {form}", np.mean(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", nargs="?", default="english")
    arguments = parser.parse_args()
    print("| phone boundaries | % within 10 ms | % within 20 ms | mean error, ms |")
    print("|---|---|---|---|")
    with TemporaryDirectory() as work:
        for name, figures in measure(arguments.model, Path(work)):
            print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
