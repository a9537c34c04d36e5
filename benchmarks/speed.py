"""Sonorant and each peer in turn, as whole processes on the same input and cores.

Kaldi's recipes run once, and stay in OUT. Only the row of the first run includes compiling.
Needs `pip install jiwer kaldi-native-fbank scikit-learn-intelex`, and NIST's `sctk`.
"""

import os

import against_itself
import against_kaldi
import against_libraries
from harness import parser
from sonorant.evaluation.results import Table

RACES = {
    "first-run": against_itself.first_run,
    "start-up": against_itself.start_up,
    "an4": against_kaldi.an4,
    "librispeech": against_kaldi.librispeech,
    "decoding": against_kaldi.decoding,
    "alignment": against_kaldi.alignment,
    "features": against_kaldi.features,
    "svr": against_libraries.regression,
    "svc": against_libraries.classification,
    "hmmlearn": against_libraries.mixtures,
    "scoring": against_libraries.scoring,
    "cores": against_itself.cores,
}
COLUMNS = ["work", "peer", "seconds", "peer's", "ratio", "MB", "peer's", "accuracy, ours first"]


def main():
    options = parser(__doc__)
    options.add_argument("--kaldi-bin", required=True)
    options.add_argument("--only", nargs="+", choices=RACES, default=RACES)
    arguments = options.parse_args()
    os.environ["PATH"] += os.pathsep + arguments.kaldi_bin
    os.environ["NUMBA_CACHE_DIR"] = str(arguments.out / "compiled")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip leaves bytecode
    against_itself.compile_everything(arguments.out)
    for name in arguments.only:
        print(Table(COLUMNS, [*RACES[name](arguments.out)]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
