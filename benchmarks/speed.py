"""Features, training and decoding beside Kaldi, as whole processes on every core.

Our compiled code is cached by a first run that is not timed. Kaldi's run is kept in OUT/kaldi.
"""

import sonorant
from harness import (
    FOLDERS,
    LANGUAGE,
    SONORANT,
    as_wav,
    parser,
    run_kaldi,
    timed,
    write_data_directory,
)
from sonorant.evaluation.results import Table

# Kaldi's training stages on the way to each system.
STAGES = {"tri": ("mono", "tri"), "sat": ("mono", "tri", "lda", "sat")}


def ours(system, inputs, test, out):
    """Return the seconds and megabytes of training and of decoding, and the WER."""
    model, heard = out / f"model-{system}", out / f"heard-{system}"
    training = timed(*SONORANT, "train", *inputs, "--system", system, "--out", model)
    decoding = timed(*SONORANT, "decode", model, test, "--out", heard)
    return training, decoding, sonorant.score(test / "text", heard / "text").wer


def main():
    options = parser(__doc__)
    options.add_argument("--kaldi-bin", required=True)
    options.add_argument("--corpus", choices=FOLDERS, default="an4")
    arguments = options.parse_args()
    out, name = arguments.out, arguments.corpus
    corpus = as_wav(name, out / "wav")
    train, test = (write_data_directory(out / n, getattr(corpus, n)) for n in ("train", "test"))
    dev = ["--dev", write_data_directory(out / "dev", corpus.dev)] if corpus.dev else []
    every = write_data_directory(out / "all", [*corpus.train, *corpus.test])
    kaldi = run_kaldi(arguments.kaldi_bin, name, train, test, out / "kaldi")
    few = write_data_directory(out / "few", corpus.train[:: len(corpus.train) // 10])
    ours("sat", [few, *LANGUAGE[name][:2]], few, out)

    def row(work, stages, *runs, wers=(None, None)):
        theirs = sum(kaldi["stages"][stage]["wall_s"] for stage in stages)
        seconds, megabytes = zip(*runs, strict=True)
        return [work, sum(seconds), theirs, theirs / sum(seconds), round(max(megabytes)), *wers]

    features = timed(*SONORANT, "features", every, "--preset", "kaldi-mfcc", "--out", out / "mfcc")
    rows = [row("features", ["features"], features)]
    for system, chain in STAGES.items():
        training, decoding, wer = ours(system, [train, *dev, *LANGUAGE[name]], test, out)
        learning = ["lang", "features", *(f"train_{stage}" for stage in chain), f"graph_{system}"]
        searching = [f"decode_{system}_test", f"score_{system}_test"]
        wers = wer, kaldi["systems"][system]["test"]["wer"]
        rows += [
            row(f"train {system}", learning, training),
            row(f"decode {system}", searching[:1], decoding),
            row(f"audio to {system}", learning + searching, training, decoding, wers=wers),
        ]
    print(Table(["work", "seconds", "Kaldi's", "ratio", "peak MB", "WER %", "Kaldi's"], rows))


if __name__ == "__main__":
    main()
