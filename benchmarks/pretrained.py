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
from sonorant_pretrained.encoder import hidden_layers
from sonorant_pretrained.features import Pretrained

FOLDS, RATE, LAYER = 4, 16000, 8
WAV2VEC2 = "facebook/wav2vec2-base-960h"
PEERS = {"openai/whisper-base": {"language": "en", "max_new_tokens": 60}, WAV2VEC2: {}}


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


def accuracy(train, model, out):
    settings = {"folds": FOLDS, "systems": "mono,tri,best", "features": "pretrained"}
    settings |= {"features.model": model}
    systems = sonorant.run("an4", out / "ours", corpus=AN4, settings=settings).systems
    rows = [
        [name, total["errors"], total["words"], total["wer"]] for name, total in systems.items()
    ]
    print(Table(["all folds", "errors", "words", "WER %"], rows), flush=True)
    fold, ours = speaker_folds(train, FOLDS)[0][1], read_transcripts(out / "ours/hyp/best.txt")
    rows = [["best", *errors(fold, lambda u: merged(ours[u.id]))]]
    for peer in PEERS:
        texts = peer_texts(peer, fold, out)
        rows.append(
            [peer, *errors(fold, lambda u, t=texts: best_reading(t[u.id], merged(u.words)))]
        )
    print(Table(["first fold, normalised", "errors", "words", "WER %"], rows))


def speed(train, model):
    """Compare CPU seconds on one thread, without the loading of the model or the first call."""
    torch.set_num_threads(1)
    ours = Pretrained(model, layers=(LAYER,))
    first, *sounds = (read_audio(utterance)[0] for utterance in train[::40])
    plain = transformers.AutoModel.from_pretrained(model)
    plain = plain.encoder if plain.config.is_encoder_decoder else plain
    prepare = transformers.AutoFeatureExtractor.from_pretrained(model)

    def theirs(sound):
        with torch.inference_mode():
            inputs = prepare(sound / FULL_SCALE, sampling_rate=RATE, return_tensors="pt")
            return plain(**inputs, output_hidden_states=True).hidden_states[LAYER][0].numpy()

    with Executor(1):
        expected = theirs(first)
        (actual,) = hidden_layers(ours.weights, [LAYER], [(first, RATE)])
        start = time.process_time()
        for sound in sounds:
            theirs(sound)
        middle = time.process_time()
        ours.extract_each(sounds, RATE)
        seconds = time.process_time() - middle
    correlation = np.corrcoef(actual.frames.ravel(), expected[: len(actual.frames)].ravel())[0, 1]
    audio, ratio = sum(map(len, sounds)) / RATE, (middle - start) / seconds
    print(f"{audio:.0f} s of audio in {seconds:.1f} s, which is {ratio:.1f} times as fast")
    print(f"The outputs for one utterance have a correlation of {correlation:.5f}")


def main():
    options = parser(__doc__)
    options.add_argument("--model", default=WAV2VEC2)
    options.add_argument("--speed", action="store_true", help="only time the extraction")
    arguments, train = options.parse_args(), registry.create("corpus", "an4").read(AN4).train
    if arguments.speed:
        speed(train, arguments.model)
    else:
        accuracy(train, arguments.model, arguments.out)


if __name__ == "__main__":
    main()
