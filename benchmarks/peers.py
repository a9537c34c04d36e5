"""The small programs that a user of each Python peer would write. Each imports only its own."""

import importlib
import sys
from pathlib import Path


def table(path):
    return dict(line.partition(" ")[::2] for line in Path(path).read_text().splitlines())


def mfcc(data, out):
    import kaldi_native_fbank
    import numpy as np
    import soundfile

    from sonorant.formats.kaldi.ark import write_matrices

    def frames(path):
        options, (samples, rate) = (
            kaldi_native_fbank.MfccOptions(),
            soundfile.read(path, dtype="f4"),
        )
        options.frame_opts.dither = 0
        online = kaldi_native_fbank.OnlineMfcc(options)
        online.accept_waveform(rate, (32768 * samples).tolist())  # a list is faster than an array
        return np.stack([online.get_frame(t) for t in range(online.num_frames_ready)])

    matrices = ((key, frames(path)) for key, path in table(f"{data}/wav.scp").items())
    write_matrices(Path(out), Path(out).with_suffix(".scp"), matrices)


def jiwer(reference, hypothesis, out):
    import jiwer

    references, hypotheses = table(reference), table(hypothesis)
    Path(out).write_text(
        str(100 * jiwer.wer(list(references.values()), [hypotheses[key] for key in references]))
    )


def svm(module, problem, out):
    """Fit and predict, and save the predictions and the seconds that those two steps took."""
    import time

    import numpy as np

    library, data = importlib.import_module(module), np.load(problem)
    X, y, unseen, is_ours = data["X"], data["y"], data["unseen"], module == "sonorant_svm"
    options = {key: data[key].item() for key in {"C", "epsilon", "gamma"} & {*data}}
    machine = (library.SVR if y.ndim > 1 else library.SVC)(**options)
    machine.set_params(**{} if is_ours else {"cache_size": 8000})  # their default of 200 is slower
    start = time.perf_counter()
    if is_ours or y.ndim == 1:
        predicted = machine.fit(X, y).predict(unseen)
    else:
        predicted = np.column_stack([machine.fit(X, channel).predict(unseen) for channel in y.T])
    np.savez(out, predicted=predicted, seconds=time.perf_counter() - start)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
