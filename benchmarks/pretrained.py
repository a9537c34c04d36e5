"""Pretrained features on AN4: errors on four folds of its training speakers, and speed.

Whisper and the model's own CTC output hear the first fold. Needs `sonorant[pretrained]`.
"""

import time

import numpy as np
import torch
import transformers

import sonorant
from harness import AN4, parser
from readings import best_reading, merged
from sonorant import registry
from sonorant.data.corpus import speaker_folds
from sonorant.evaluation.results import Table
from sonorant.evaluation.wer import Errors, count_errors
from sonorant.formats.audio import FULL_SCALE, read_audio
from sonorant.formats.transcripts import read_transcripts, write_transcripts
from sonorant.runtime.executor import Executor
from sonorant_pretrained.features import Pretrained

FOLDS, RATE = 4, 16000
PEERS = {"openai/whisper-base": {"language": "en", "max_new_tokens": 60}, Pretrained.model: {}}


def peer_texts(model, utterances, out):
    """Return a peer's hypotheses, which are cached in OUT."""
    path = out / f"{model.replace('/', '-')}.txt"
    if not path.exists():
        transcribe = transformers.pipeline("automatic-speech-recognition", model)
        options = {"generate_kwargs": PEERS[model]} if PEERS[model] else {}
        outputs = {u.id: transcribe(read_audio(u)[0] / FULL_SCALE, **options) for u in utterances}
        write_transcripts(path, {key: output["text"].split() for key, output in outputs.items()})
    return {key: " ".join(words) for key, words in read_transcripts(path).items()}


def errors(utterances, hypothesis_of):
    pairs = ((merged(u.words), hypothesis_of(u)) for u in utterances)
    total = sum((count_errors(*pair) for pair in pairs), Errors())
    return [total.errors, total.words, total.wer]


def accuracy(train, out):
    settings = {"folds": FOLDS, "systems": "mono,tri,best", "features": "pretrained"}
    systems = sonorant.run("an4", out / "ours", corpus=AN4, settings=settings).systems
    rows = [
        [name, total["errors"], total["words"], total["wer"]] for name, total in systems.items()
    ]
    print(Table(["all folds", "errors", "words", "WER %"], rows), flush=True)
    fold, ours = speaker_folds(train, FOLDS)[0][1], read_transcripts(out / "ours/hyp/best.txt")
    rows = [["best", *errors(fold, lambda u: merged(ours[u.id]))]]
    for model in PEERS:
        texts = peer_texts(model, fold, out)
        rows.append(
            [model, *errors(fold, lambda u, t=texts: best_reading(t[u.id], merged(u.words)))]
        )
    print(Table(["first fold, normalised", "errors", "words", "WER %"], rows))


def speed(train):
    """Neither time has the loading of the model. Ours are frames at 20 ms, of layer 8."""
    ours, sounds = Pretrained(layers=(8,), shift_ms=20), [read_audio(u)[0] for u in train[::15]]
    plain = transformers.AutoModel.from_pretrained(ours.model)
    prepare = transformers.AutoFeatureExtractor.from_pretrained(ours.model)

    def theirs(sound):
        with torch.inference_mode():
            inputs = prepare(sound / FULL_SCALE, sampling_rate=RATE, return_tensors="pt")
            return plain(**inputs, output_hidden_states=True).hidden_states[8][0].numpy()

    theirs(sounds[0]), ours.extract(sounds.pop(0), RATE)
    start, expected = time.perf_counter(), list(map(theirs, sounds))
    with Executor() as executor:
        middle = time.perf_counter()
        actual = list(executor.map(lambda sound: ours.extract(sound, RATE).frames, sounds))
        seconds = time.perf_counter() - middle
    gap = max(np.abs(a - b).max() for a, b in zip(expected, actual, strict=True))
    audio, ratio = sum(map(len, sounds)) / RATE, (middle - start) / seconds
    print(f"{audio:.0f} s of audio in {seconds:.1f} s: {ratio:.2f} times as fast, within {gap:.1g}")


def main():
    options = parser(__doc__)
    options.add_argument("--speed", action="store_true", help="only time the extraction")
    arguments, train = options.parse_args(), registry.create("corpus", "an4").read(AN4).train
    speed(train) if arguments.speed else accuracy(train, arguments.out)


if __name__ == "__main__":
    main()
