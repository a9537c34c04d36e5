"""The rows of `speed.py` whose peers are oneDAL, hmmlearn, sclite and jiwer."""

import subprocess
import sys
from pathlib import Path

import numpy as np

import solver
import sonorant
from against_kaldi import wer
from harness import LIBRISPEECH, SONORANT, Run, data_directories, fastest, row, timed
from sonorant import registry
from sonorant.formats.files import write_lines

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
_WORDS = 100_000


def regression_problem(out, count=solver.PAPER):
    X, y, unseen, truth = solver.speech_problem()
    np.savez(
        out / "svr.npz", X=X[::5][:count], y=y[::5][:count], unseen=unseen, **solver.REGRESSION
    )
    return out / "svr.npz", truth


def machines(problem, out):
    """Return our process and oneDAL's, and what each saved."""
    files = {module: out / f"{module}.npz" for module in ("sonorant_svm", "sklearnex.svm")}
    runs = [fastest(*PEERS, "svm", module, problem, file) for module, file in files.items()]
    return runs, list(map(np.load, files.values()))


def regression(out):
    problem, truth = regression_problem(out)
    runs, outputs = machines(problem, out)
    errors = (f"{solver.rmse(saved['predicted'], truth).mean():.5f}" for saved in outputs)
    yield row("SVR at the paper's size", "oneDAL", *runs, f"RMSE {', '.join(errors)}")


def classification(out):
    """The job is so short that importing scikit-learn, which both need, is much of it."""
    X, y = solver.segment_problem(out)
    np.savez(out / "svc.npz", X=X[:-2000], y=y[:-2000], unseen=X[-2000:], C=8)
    runs, outputs = machines(out / "svc.npz", out)
    errors = (f"{np.mean(saved['predicted'] != y[-2000:]):.2%}" for saved in outputs)
    yield row("SVC on segments", "oneDAL", *runs, f"error {', '.join(errors)}")
    yield row("only its fit and predict", "oneDAL", *(Run(s["seconds"].item(), 0) for s in outputs))


def mixtures(out):
    """Both make 20 updates of about 550 Gaussians, on one core, since hmmlearn uses no more.

    hmmlearn cannot find phones in a sentence. So `mono` finds them first, whose time we take off.
    """
    folder, flags = data_directories("an4", out)
    sizes = "mono.gaussians=550", "baseline.iterations=20", "baseline.segments=100000"
    runs, wers = [], []
    for system, settings in (("mono", sizes[:1]), ("hmmlearn", sizes)):
        chosen = "--system", system, *(f"--set={setting}" for setting in settings)
        runs.append(timed(*SONORANT, "train", *flags, *chosen, "--out", folder / system, cores=1))
        sonorant.decode(folder / system, folder / "test", folder / "heard")
        wers.append(f"{wer(folder, folder / 'heard/text'):.2f}")
    theirs = runs[1]._replace(seconds=runs[1].seconds - runs[0].seconds)
    yield row("monophones on AN4, one core", "hmmlearn", runs[0], theirs, f"WER {', '.join(wers)}")


def corrupted_texts():
    """Return LibriSpeech sentences, and copies with synthetic errors in one word of four."""
    sentences = [u.words for u in registry.create("corpus", "librispeech").read(LIBRISPEECH).train]
    random, words = np.random.default_rng(0), [word for sentence in sentences for word in sentence]
    references = np.resize(np.array(sentences, object), len(sentences) * _WORDS // len(words))

    def corrupted(word):
        other = words[random.integers(len(words))]
        return [[word], [other], [], [word, other]][random.choice(4, p=[0.75, 0.17, 0.04, 0.04])]

    return references, [
        [new for word in sentence for new in corrupted(word)] for sentence in references
    ]


def scoring(out):
    for name, sentences in zip(("said", "heard"), corrupted_texts(), strict=True):
        pairs = [(f"s{n % 40}-{n}", " ".join(words)) for n, words in enumerate(sentences)]
        write_lines(out / name, (f"{key} {text}" for key, text in pairs))
        write_lines(out / f"{name}.trn", (f"{text} ({key})" for key, text in pairs))
    texts, work = (out / "said", out / "heard"), "scoring 100,000 words"
    ours, our_wer = fastest(*SONORANT, "score", *texts), f"WER {sonorant.score(*texts).wer:.2f}"
    trns = "-r", out / "said.trn", "trn", "-h", out / "heard.trn", "trn"
    sclite = "sctk", "sclite", *trns, "-i", "rm", "-o", "sum", "stdout"
    total = subprocess.check_output(sclite, text=True).partition("Sum/Avg")[2].split("|")[2].split()
    yield row(work, "sclite", ours, fastest(*sclite), f"{our_wer}, {total[4]}")
    theirs = fastest(*PEERS, "jiwer", *texts, out / "wer")
    yield row(work, "jiwer", ours, theirs, f"{our_wer}, {float((out / 'wer').read_text()):.2f}")
