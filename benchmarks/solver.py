"""Our SVR and SVC against scikit-learn's and oneDAL's, fitting and then predicting.

The SVR's inputs are the inversion paper's, from LibriSpeech. That has no articulograph tracks, so
the 14 targets are smoothed cepstra from just beyond the inputs' window. The SVC learns AN4's phone
segments. Needs `pip install scikit-learn-intelex`.
"""

import resource
import time

import numpy as np
from sklearn import svm
from sonorant_recipes.experiments.recognition import Experiment

import sonorant_svm
from harness import AN4, SHARED, parser
from sonorant import registry
from sonorant.asr.training_features import training_features
from sonorant.data.track import Track
from sonorant.evaluation.results import Table
from sonorant.formats.audio import read_audio
from sonorant.formats.folder import read_data
from sonorant.runtime.workspace import Workspace
from sonorant_ema.filters import low_passed
from sonorant_ema.paper import Paper
from sonorant_ema.window import Window, vectors
from sonorant_systems.audit import CleanUp

PAPER, UNSAMPLED, TESTED = 39_746, 198_730, 25_022
REGRESSION = {"C": 0.5, "epsilon": 0.05, "gamma": 1 / 221}
PEER = {"cache_size": 8000}  # megabytes; their default of 200 is slower


def speech_problem():
    """Return the paper's unsampled number of inputs and targets, and then those of a test set."""
    plp, frames, cepstra = Paper().features, [], []
    mfcc = registry.create("features", "htk", targetkind="MFCC_0", numceps=13, targetrate=50_000.0)
    for utterance in read_data(SHARED / "corpora/librispeech-5h/train"):
        pair = [extractor.extract(*read_audio(utterance)).frames for extractor in (plp, mfcc)]
        frames.append(pair[0][: len(pair[1])])
        cepstra.append(pair[1])
        if sum(map(len, frames)) > UNSAMPLED + TESTED:
            break
    inputs, rows = np.vstack(frames), np.arange(UNSAMPLED + TESTED)
    inputs = (inputs - inputs.mean(axis=0)) / inputs.std(axis=0)
    targets = np.roll(low_passed(Track(np.vstack(cepstra), (), 200), 5).values, -18, axis=0)[rows]
    targets = (targets - targets.mean(axis=0)) / (4 * targets.std(axis=0))
    X = vectors(Window(((0.01, 8),)).tables(inputs, 0.005), rows)
    return X[:UNSAMPLED], targets[:UNSAMPLED], X[UNSAMPLED:], targets[UNSAMPLED:]


def segment_problem(out):
    """Return the vectors and phones of AN4's training segments, shuffled."""
    with Workspace(out / "cache") as workspace:
        experiment = Experiment(registry.create("corpus", "an4").read(AN4), 0, {}, workspace)
        system = experiment.system("tri")
        data = experiment.splits[0].data
        batches = training_features(data, system.features, workspace, data.train).batches
        recogniser = experiment.models(system)[0].recogniser
        X, y, _ = next(CleanUp().blocks(recogniser, batches, workspace, {}))
    order = np.random.default_rng(0).permutation(len(y))
    return ((X - X.mean(axis=0)) / X.std(axis=0))[order], y[order]


def clocked(machine, X, y, unseen):
    """Return the seconds and the predictions. A short job runs three times, and the best counts."""
    seconds = []
    while len(seconds) < 3 and sum(seconds) < 2:
        start = time.perf_counter()
        predicted = machine.fit(X, y).predict(unseen)
        seconds.append(time.perf_counter() - start)
    return min(seconds), predicted


def rmse(predicted, truth):
    return np.sqrt(((predicted - truth) ** 2).mean(axis=0))


def regression_row(peers, X, y, unseen, truth):
    """libsvm would take an hour at full size, so there it does two channels and is scaled up."""
    ours, predicted = clocked(sonorant_svm.SVR(**REGRESSION), X, y, unseen)
    row, worst = [len(X), ours], -np.inf
    for peer in peers:
        channels = [3, 10] if peer is svm and len(X) == PAPER else range(y.shape[1])
        runs = [clocked(peer.SVR(**REGRESSION, **PEER), X, y[:, c], unseen) for c in channels]
        row.append(np.mean([seconds for seconds, _ in runs]) * y.shape[1] / ours)
        for c, (_, theirs) in zip(channels, runs, strict=True):
            worst = max(worst, rmse(predicted[:, c], truth[:, c]) / rmse(theirs, truth[:, c]))
    return [*row, f"{100 * (worst - 1):+.3f}"]


def classification_row(peers, X, y, unseen):
    ours, predicted = clocked(sonorant_svm.SVC(C=8), X, y, unseen)
    runs = [clocked(peer.SVC(C=8, **PEER), X, y, unseen) for peer in peers]
    agreement = 100 * np.mean(predicted == runs[0][1])
    return [len(X), ours, *(seconds / ours for seconds, _ in runs), agreement]


def unsampled(tolerance, X, y, unseen, truth):
    """Train on every frame, with the cache that a machine of 16 GB would choose."""
    for name, options in {"rank=4000": {"rank": 4000}, "exact": {"cache_size": 7500}}.items():
        machine = sonorant_svm.SVR(**REGRESSION, **options, tol=tolerance, verbose=True)
        seconds, predicted = clocked(machine, X, y, unseen)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        error = rmse(predicted, truth).mean()
        print(f"{name}: {seconds:.0f} s, {peak:.1f} GB at most, RMSE {error:.4f}", flush=True)


def main():
    options = parser(__doc__)
    options.add_argument("--unsampled", type=float, metavar="TOL", help="only train on every frame")
    arguments, (X, y, unseen, truth) = options.parse_args(), speech_problem()
    if arguments.unsampled:
        unsampled(arguments.unsampled, X, y, unseen, truth)
        return
    from sklearnex import svm as onedal

    peers, columns = (svm, onedal), ["seconds", "× scikit-learn", "× oneDAL"]
    segments, phones = segment_problem(arguments.out)
    sonorant_svm.SVR().fit(X[:2000], y[:2000])  # compiles
    rows = [
        classification_row(peers, segments[:n], phones[:n], segments[-min(n, 2000) :])
        for n in (500, 5000, len(phones) - 2000)
    ]
    print(Table(["SVC", *columns, "% as libsvm"], rows), flush=True)
    parts = ((n, n * TESTED // PAPER) for n in (500, 5000, PAPER))
    rows = [regression_row(peers, X[::5][:n], y[::5][:n], unseen[:m], truth[:m]) for n, m in parts]
    print(Table(["SVR", *columns, "worst channel, % more RMSE"], rows))


if __name__ == "__main__":
    main()
