"""Follow each tutorial in an empty folder, and put its real output and pictures in the manual.

    python scripts/make_tutorials.py [NAME ...] --out DIR

A tutorial's commands are run as its page has them. Its inputs come from the reference data that
CONTRIBUTING.md describes. `kaldi` needs Kaldi's programs on PATH, and `plugins` needs torch.
"""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from PIL import Image

ROOT = Path(__file__).parents[1]
sys.path += [str(ROOT / "tests"), str(ROOT / "benchmarks")]

from harness import AN4, LANGUAGE, SHARED, as_wav, write_data_directory  # noqa: E402
from manual_pages import examples, run_example  # noqa: E402

TUTORIALS = ROOT / "docs" / "tutorials"
MOST_PICTURE_BYTES = 60_000
# The speakers of the mock interview, each with a chapter and the utterances that they read in turn.
INTERVIEWERS = {"Ana": ("1580/141083", range(2, 18)), "Ben": ("260/123440", range(3, 19))}


def make_interview(folder):
    """Join two LibriSpeech readers' sentences into one recording, with a typed transcript."""
    turns = []
    for name, (chapter, numbers) in INTERVIEWERS.items():
        source = SHARED / "corpora/librispeech-speakers/test" / chapter
        lines = next(source.glob("*.trans.txt")).read_text().splitlines()
        for turn, number in enumerate(numbers):
            key, words = lines[number].split(maxsplit=1)
            typed = re.sub(r"\bi\b", "I", words.capitalize()).replace(
                "baker street", "Baker Street"
            )
            turns.append((turn, f"{name}: {typed}.\n", next(source.glob(f"{key}.*"))))
    _, lines, clips = zip(*sorted(turns), strict=True)
    (folder / "interview").mkdir()
    (folder / "interview/talk.txt").write_text("".join(lines))
    samples = np.concatenate([soundfile.read(clip)[0] for clip in clips])
    soundfile.write(folder / "interview/talk.wav", samples, 16000)


def link_an4(folder):
    (folder / "an4").symlink_to(AN4)


def link_persian(folder):
    (folder / "fa").symlink_to(SHARED / "corpora/commonvoice-fa")


def run_kaldis_recipe(folder):
    """Leave what Kaldi's recipe has after tri1. It trains on a third of AN4's speakers."""
    run = folder.with_name("kaldi-recipe")  # This takes a while, so it is kept for the next time.
    if not (run / "exp/results.json").exists():
        spoken = as_wav("an4", run / "wav").train
        speakers = sorted({utterance.speaker for utterance in spoken})
        for part, chosen in {"train": speakers[::3], "test": speakers[1::6]}.items():
            write_data_directory(run / part, [u for u in spoken if u.speaker in chosen])
        flags = "--train", run / "train", "--test", run / "test", "--out", run / "exp"
        recipe = sys.executable, SHARED / "tools/kaldi_baseline.py"
        subprocess.run([*recipe, *flags, *LANGUAGE["an4"], "--until", "tri"], check=True)
    for name, source in {
        "data/train": "train",
        "data/test": "test",
        "data/lang": "exp/lang",
        "exp/tri1": "exp/tri",
    }.items():
        shutil.copytree(run / source, folder / name)
    (folder / "exp/tri1/test").rename(folder / "exp/tri1/decode")
    (folder / "conf").mkdir()
    (folder / "conf/mfcc.conf").write_text("--use-energy=false\n")


INPUTS = {
    "interview": make_interview,
    "new-language": link_persian,
    "hybrid": link_an4,
    "kaldi": run_kaldis_recipe,
}


def shrink(source, target):
    """Copy a picture, with as many colours as keep it small."""
    picture = Image.open(source).convert("RGB")
    for colours in (128, 64, 32, 24, 16):
        picture.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1).save(target, optimize=True)
        if target.stat().st_size < MOST_PICTURE_BYTES:
            return
    sys.exit(f"{target} is too large. Draw it smaller.")


def publish(page, folder, printed):
    """Put what each example `printed`, and the pictures that they drew, in the page."""
    text = page.read_text("utf-8")
    for example, output in reversed([*zip(examples(page), printed, strict=True)]):
        if example.output:
            start, end = example.output
            lines = output.replace(f"{folder}/", "").strip("\n").splitlines()
            text = text[:start] + "".join(f"{line.rstrip()}\n" for line in lines) + text[end:]
    page.write_text(text, "utf-8")
    for name in re.findall(r"\]\(pictures/(.+?)\)", text):
        shrink(folder / name, TUTORIALS / "pictures" / name)


def main():
    pages = {page.stem: page for page in sorted(TUTORIALS.glob("*.md"))}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(pages))
    parser.add_argument("--out", type=Path, required=True, help="a new folder to work in")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(pages):
        parser.error(f"choose from {', '.join(pages)}, not {', '.join(unknown)}")
    for name in arguments.names or pages:
        folder = arguments.out.resolve() / name
        if folder.exists():
            parser.error(f"{folder} exists. Remove it, since a tutorial starts from nothing.")
        folder.mkdir(parents=True)
        if name in INPUTS:
            INPUTS[name](folder)
        printed = [run_example(example, folder) for example in examples(pages[name])]
        publish(pages[name], folder, printed)
        print(f"Regenerated {pages[name]}", flush=True)


if __name__ == "__main__":
    main()
