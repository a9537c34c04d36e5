"""Errors of each front end on Persian, with the default commands and no lexicon.

By default, a model trains on some of the training speakers and is scored on the others. `--test`
trains on them all, and scores the test set. Needs `sonorant[pretrained]`.
"""

import time
from collections import Counter

import sonorant
from harness import SHARED, parser
from sonorant.evaluation.results import Table
from sonorant.formats.files import write_lines

PERSIAN = SHARED / "corpora" / "commonvoice-fa"
CEPSTRA = "cepstra"
MODELS = [
    CEPSTRA,
    "facebook/wav2vec2-base-960h",
    "openai/whisper-tiny",
    "openai/whisper-base",
    "openai/whisper-small",
]
FEW_CLIPS = 16  # Speakers with at most this many are like those of the test set.


def development_split(out, most_clips):
    """Write tables to train and to score on. Two in three speakers with few clips are scored."""
    header, *lines = (PERSIAN / "train.tsv").read_text().splitlines()
    clips = {}
    for line in lines:
        clips.setdefault(line.split("\t")[0], []).append(line)
    counts = Counter({speaker: len(clips[speaker]) for speaker in sorted(clips)})
    minor = [speaker for speaker, count in counts.most_common() if count <= FEW_CLIPS]
    scored = set(minor) - set(minor[2::3])
    for name, speakers in {"train": clips.keys() - scored, "dev": scored}.items():
        rows = [line for speaker in sorted(speakers) for line in clips[speaker][:most_clips]]
        write_lines(out / f"{name}.tsv", [header, *rows])
    if not (out / "clips").exists():
        (out / "clips").symlink_to(PERSIAN.resolve() / "clips")
    return out / "train.tsv", out / "dev.tsv"


def measured(model, train, test, out):
    settings = {} if model == CEPSTRA else {"features": "pretrained", "features.model": model}
    start = time.process_time()
    trained = sonorant.train(train, out / "model", settings=settings)
    sonorant.decode(trained, test, out / "decoded")
    seconds = time.process_time() - start
    scores = (sonorant.score(test, out / "decoded/text", characters=c) for c in (True, False))
    return [model, *(score.wer for score in scores), round(seconds)]


def main():
    options = parser(__doc__)
    options.add_argument("--models", nargs="+", default=MODELS)
    options.add_argument("--test", action="store_true", help="score the test set")
    options.add_argument("--most-clips", type=int, help="of each speaker, without --test")
    arguments = options.parse_args()
    tables = PERSIAN / "train.tsv", PERSIAN / "test.tsv"
    if not arguments.test:
        tables = development_split(arguments.out, arguments.most_clips)
    rows = []
    for model in arguments.models:
        rows.append(measured(model, *tables, arguments.out / model.replace("/", "-")))
        print(Table(["features", "CER %", "WER %", "CPU seconds"], rows), flush=True)


if __name__ == "__main__":
    main()
