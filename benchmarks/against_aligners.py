"""Races with PocketSphinx and the Montreal Forced Aligner on TIMIT's sample, on one core.

Each is a whole process, after Sonorant's loops have been compiled. The peers have their own
environments, and scoring the boundaries needs `pip install praatio` in this one:

    python -m venv SPHINX && SPHINX/bin/pip install pocketsphinx soundfile
    micromamba create -p MFA -c conda-forge montreal-forced-aligner
    python benchmarks/against_aligners.py --out OUT --pocketsphinx SPHINX --mfa MFA
"""

import os
import runpy
import shutil
from pathlib import Path

from harness import SHARED, SONORANT, fastest, in_turn, parser, row, timed
from sonorant.evaluation.results import Table

TIMIT = SHARED / "corpora" / "timit-sample"
AUDIO, LEXICON = TIMIT / "audio", TIMIT / "lexicon.txt"
COLUMNS = ["work", "peer", "seconds", "peer's", "ratio", "MB", "peer's", "accuracy, ours first"]


def accuracy(*folders):
    """Return the % of phone boundaries within 10 and 20 ms, and the mean error, of each folder."""
    score = runpy.run_path(str(SHARED / "tools" / "score_boundaries.py"))["score"]
    scores = (score(TIMIT / "boundaries", folder, "phones") for folder in folders)
    return "; ".join(
        f"{s['% within 10 ms']} %, {s['% within 20 ms']} %, {s['mean ms']} ms" for s in scores
    )


def pocketsphinx(environment, out):
    one = out / "one-file"
    one.mkdir(parents=True, exist_ok=True)
    first = min(AUDIO.rglob("*.flac"))
    for file in (first, first.with_suffix(".txt")):
        shutil.copyfile(file, one / file.name)
    peer = environment / "bin" / "python", Path(__file__).with_name("pocketsphinx_aligner.py")
    for work, audio in (("aligning 8 minutes", AUDIO), ("aligning one sentence", one)):
        folders = out / f"english-{audio.name}", out / f"pocketsphinx-{audio.name}"
        command = *SONORANT, "align", "english", audio, "--out", folders[0]
        timed(*command)  # This compiles the loops.
        ours, theirs = (
            fastest(*command, cores=1),
            fastest(*peer, audio, LEXICON, folders[1], cores=1),
        )
        yield row(work, "PocketSphinx", ours, theirs, accuracy(*folders) if audio == AUDIO else "")


def mfa(environment, out):
    folders, model = (out / "trained", out / "mfa"), out / "model"
    train = *SONORANT, "train", AUDIO, "--lexicon", LEXICON, "--out", model
    align = *SONORANT, "align", model, AUDIO, "--out", folders[0]
    for command in (train, align):  # These compile the loops.
        timed(*command)
    ours = in_turn(fastest(*train, cores=1), fastest(*align, cores=1))
    os.environ["PATH"] = f"{environment / 'bin'}{os.pathsep}{os.environ['PATH']}"
    os.environ["MFA_ROOT_DIR"] = str(out / "mfa-work")
    files = AUDIO, LEXICON, out / "mfa.zip", "--output_directory", folders[1]
    options = "-j", 1, "--no_use_mp", "--no_use_postgres", "--clean", "--overwrite"
    theirs = timed(environment / "bin" / "mfa", "train", *files, *options, cores=1)
    yield row("training and aligning 8 minutes", "MFA", ours, theirs, accuracy(*folders))


def main():
    options = parser(__doc__)
    races = {"pocketsphinx": pocketsphinx, "mfa": mfa}
    for name in races:
        options.add_argument(f"--{name}", type=Path, help="the folder of its environment")
    arguments = vars(options.parse_args())
    if not any(arguments[name] for name in races):
        options.error("give --pocketsphinx, --mfa or both")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    for name, race in races.items():
        if environment := arguments[name]:
            rows = list(race(environment.absolute(), arguments["out"]))
            print(Table(COLUMNS, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
