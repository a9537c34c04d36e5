"""Decodes cached CTC outputs with pyctcdecode or flashlight. `ctc.py` runs it.

pyctcdecode needs numpy 1, so this runs in an environment of its own and imports no Sonorant.
"""

import json
import math
import sys
import time
from pathlib import Path

import numpy as np


def pyctcdecode(labels, arpa, words):
    """All its options are at their defaults."""
    from pyctcdecode import build_ctcdecoder

    return build_ctcdecoder(labels, arpa).decode


def flashlight(labels, arpa, words):
    """Its lexicon decoder has no defaults, so these are those of torchaudio's `ctc_decoder`."""
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    words = [word for word in words if set(word) <= set(labels)]
    dictionary = Dictionary([*words, "<unk>"])
    lm, space = KenLM(arpa, dictionary), labels.index(" ")
    trie, start = fl.Trie(len(labels), space), lm.start(False)
    for number, word in enumerate(words):
        trie.insert([*map(labels.index, word), space], number, lm.score(start, number)[1])
    trie.smear(fl.SmearingMode.MAX)
    options = fl.LexiconDecoderOptions(
        beam_size=50,
        beam_size_token=len(labels),
        beam_threshold=50,
        lm_weight=2,
        word_score=0,
        unk_score=-math.inf,
        sil_score=0,
        log_add=False,
        criterion_type=fl.CriterionType.CTC,
    )
    decoder = fl.LexiconDecoder(options, trie, lm, space, labels.index(""), len(words), [], False)

    def decode(outputs):
        best = decoder.decode(outputs.ctypes.data, *outputs.shape)[0]
        return " ".join(words[number] for number in best.words if number >= 0)

    return decode


def timed(decode, files, passes):
    """Return the texts, and the CPU seconds of the fastest pass over them."""
    outputs, seconds = [np.load(file) for file in files], []
    decode(outputs[0])
    for _ in range(passes):
        start = time.process_time()
        texts = [decode(matrix) for matrix in outputs]
        seconds.append(time.process_time() - start)
    return texts, min(seconds)


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[2]).read_text())
    peer = {"pyctcdecode": pyctcdecode, "flashlight": flashlight}[sys.argv[1]]
    decode = peer(job["labels"], job["arpa"], job["words"])
    results = {name: timed(decode, files, job["passes"]) for name, files in job["sets"].items()}
    print(json.dumps(results))
