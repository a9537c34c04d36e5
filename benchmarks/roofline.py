"""How near the three hottest loops are to one core's limits, on what `speed.py` left in OUT."""

import time

import numpy as np

import sonorant
from harness import parser
from sonorant.asr.front_end import extract_batch
from sonorant.evaluation.results import Table
from sonorant.formats.folder import read_data
from sonorant.numerics import kernel
from sonorant.runtime.executor import one_blas_thread
from sonorant_decoder.decodable import MatrixDecodable
from sonorant_svm.cache import _subtract_rows

RANDOM = np.random.default_rng(0)


def seconds(function, *arguments):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        function(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


@kernel
def chase(onward, steps):
    at = 0
    for _ in range(steps):
        at = onward[at]
    return at


def gaussian_row(model, frames):
    matrix, states = RANDOM.random((2000, 2000), "f4"), np.arange(model.tree.state_count)
    operations = 4 * model.mixtures.means.size * len(frames)
    speed = operations / seconds(model.log_scores, frames, states)
    return ["Gaussians, GFLOP/s", speed / 1e9, 16 / seconds(np.matmul, matrix, matrix), "sgemm"]


def search_row(recogniser, frames):
    model, live = recogniser.acoustics.model, []
    scoring = seconds(model.log_scores, frames, recogniser.searcher.hclg.pdfs)
    searching = seconds(recogniser.searcher.lattice, frames) - scoring
    scores = MatrixDecodable(model.log_scores(frames, np.arange(model.tree.state_count)))
    options = recogniser.search
    search = options.decoder.start(recogniser.searcher.hclg, options.weights, model.topology)
    for _ in frames:
        search.advance(scores, most_frames=1)
        live.append(search.active_hmms)
    order = RANDOM.permutation(recogniser.searcher.hclg.graph.arcs.nbytes // 8)
    onward = np.roll(order, -1)[np.argsort(order)]
    latency = 1000 * seconds(chase, onward, 10**6)
    return ["search, ns for a live HMM", 1e9 * searching / sum(live), latency, "one random read"]


def solver_row():
    """A quarter of the changes are not zero."""
    tile, slots = RANDOM.random((200_000, 1024), "f4"), RANDOM.permutation(200_000)
    changes = np.float32(RANDOM.random((200_000, 14)) < 0.25)
    searching = seconds(_subtract_rows, np.zeros((14, 1024)), 0, tile, slots, changes)
    streaming = seconds(np.matmul, tile, tile[0])
    return [
        "cached kernel rows, GB/s",
        *(tile.nbytes / s / 1e9 for s in (searching, streaming)),
        "sgemv",
    ]


def main():
    folder = parser(__doc__).parse_args().out / "librispeech"
    model = sonorant.Model.load(folder / "tri")
    batch = extract_batch(model.front_end, read_data(folder / "test")[:3])[0]
    frames, gmm = (
        model.recogniser.acoustics.transform(batch).frames,
        model.recogniser.acoustics.model,
    )
    one_blas_thread()
    rows = [gaussian_row(gmm, frames), search_row(model.recogniser, frames), solver_row()]
    print(Table(["loop", "ours", "limit", "which is"], rows))


if __name__ == "__main__":
    main()
