"""How training's time and memory grow with the hours of speech, for a model of one size.

The speech is LibriSpeech's subset at several speeds, each taken as new speakers. The model has the
size that Switchboard would get: 6,000 tied states of 12 Gaussians.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import soundfile
import soxr

from harness import LANGUAGE, SONORANT, as_wav, parser, timed, write_data_directory
from sonorant.evaluation.results import Table

SPEEDS = (1.0, 0.97, 1.03, 0.94, 1.06, 0.91, 1.09, 0.88, 1.12, 0.985)
SIZES = {"states": 6000, "mixed": 12, "state_frames": 50}


def perturbed(utterance, copy, folder):
    path = folder / f"{copy}-{utterance.id}.wav"
    if not path.exists():
        samples, rate = soundfile.read(utterance.audio, dtype="float32")
        soundfile.write(path, soxr.resample(samples, rate * SPEEDS[copy], rate).clip(-1, 1), rate)
    return replace(utterance, id=path.stem, speaker=f"{copy}-{utterance.speaker}", audio=str(path))


def main():
    options = parser(__doc__)
    options.add_argument("--system", choices=["tri", "sat"], default="tri")
    options.add_argument("--copies", type=int, nargs="+", default=[1, 3, 10])
    arguments = options.parse_args()
    out, rows = arguments.out, []
    corpus = as_wav("librispeech", out / "wav")
    dev = write_data_directory(out / "few-dev", corpus.dev[::10])
    models = ["tri"] if arguments.system == "tri" else ["tri", "lda", "sat"]
    settings = [f"--set={model}.{key}={n}" for model in models for key, n in SIZES.items()]
    for copies in arguments.copies:
        jobs = [(u, copy, out / "wav") for copy in range(copies) for u in corpus.train]
        with ThreadPoolExecutor() as pool:
            utterances = list(pool.map(perturbed, *zip(*jobs, strict=True)))
        hours = np.sum([soundfile.info(u.audio).duration for u in utterances]) / 3600
        data = write_data_directory(out / f"copies-{copies}", utterances)
        flags = "--dev", dev, "--system", arguments.system, "--out", out / "grown"
        seconds, peak = timed(*SONORANT, "train", data, *LANGUAGE["librispeech"], *flags, *settings)
        rows.append([float(hours), round(seconds), round(peak)])
    print(Table(["hours", "seconds", "peak MB"], rows))


if __name__ == "__main__":
    main()
