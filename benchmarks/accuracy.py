"""Our systems against Kaldi's SAT, on the same four folds of AN4's training speakers.

Kaldi picks its LM weight on each fold's test part, which flatters it. Ours never see that part.
"""

from types import SimpleNamespace

from sonorant_recipes.experiments.outcome import Outcome

import sonorant
from harness import AN4, as_wav, parser, run_kaldi, write_data_directory
from sonorant.data.corpus import speaker_folds
from sonorant.evaluation.results import Table
from sonorant.formats.transcripts import read_transcripts

FOLDS = 4


def kaldi_transcripts(corpus, kaldi_bin, out):
    hypotheses = {}
    for n, (train, test) in enumerate(speaker_folds(corpus.train, FOLDS)):
        data = (
            write_data_directory(out / f"{k}{n}", u) for k, u in (("train", train), ("test", test))
        )
        run_kaldi(kaldi_bin, "an4", *data, out / f"kaldi{n}")
        hypotheses |= read_transcripts(out / f"kaldi{n}/sat/test{n}/text")
    return hypotheses


def outcome(corpus, hypotheses):
    return Outcome(corpus.train, {key: SimpleNamespace(words=w) for key, w in hypotheses.items()})


def main():
    options = parser(__doc__)
    options.add_argument("--kaldi-bin", required=True)
    options.add_argument("--systems", default="tri,tri+svm,sat,sat+svm,best")
    arguments = options.parse_args()
    out, corpus = arguments.out, as_wav("an4", arguments.out / "wav")
    kaldi = outcome(corpus, kaldi_transcripts(corpus, arguments.kaldi_bin, out))
    settings = {"folds": FOLDS, "systems": arguments.systems}
    rows = [["Kaldi SAT", kaldi.total.errors, kaldi.total.wer, None, None, None]]
    for name in sonorant.run("an4", out / "ours", corpus=AN4, settings=settings).systems:
        hypotheses = read_transcripts(out / "ours/hyp" / f"{name}.txt")
        ours = outcome(corpus, {u.id: hypotheses[u.id.partition("-")[2]] for u in corpus.train})
        rows.append([name, ours.total.errors, ours.total.wer, *ours.change_from(kaldi)])
    print(Table(["system", "errors", "WER %", "% more than Kaldi", "95 % from", "to"], rows))


if __name__ == "__main__":
    main()
