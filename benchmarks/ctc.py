"""Races `CtcDecoder` against pyctcdecode and flashlight, on wav2vec2-base-960h's outputs.

    python benchmarks/ctc.py CORPORA CACHE PEERS_PYTHON [--part dev]

CORPORA has commonvoice-en, librispeech-speakers and librispeech-5h, whose trigram all decoders use.
The network's outputs are computed once, and kept in CACHE. PEERS_PYTHON is the Python of an
environment with pyctcdecode, kenlm and flashlight-text. Each decoder has its defaults and one core.
Ours were chosen on the part `dev`, which shares no speaker with `test`.
"""

import argparse
import csv
import gzip
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np
import soundfile

import sonorant
from ctc_peers import timed
from sonorant.evaluation.wer import count_errors, scored_words

NETWORK = "facebook/wav2vec2-base-960h"
LABELS = ["", "<s>", "</s>", "<unk>", " ", *"ETAONIHSRDLUMWCFGYPBVK'XJQZ"]


def common_voice(folder, part):
    """Return the text of the first two clips of every second speaker, by audio file."""
    by_speaker = defaultdict(list)
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            by_speaker[row["client_id"]].append((folder / "clips" / row["path"], row["sentence"]))
    speakers = sorted(by_speaker)[int(part == "test") :: 2]
    return dict(clip for speaker in speakers for clip in by_speaker[speaker][:2])


def librispeech(folder, part):
    """Return all of `test`, or else the first ten utterances of each speaker of `train`."""
    folder, most = (folder / "test", None) if part == "test" else (folder / "train", 10)
    lines = (line for file in folder.rglob("*.txt") for line in file.read_text().splitlines())
    texts = dict(line.split(" ", 1) for line in lines)
    speakers = (sorted(speaker.rglob("*.opus"))[:most] for speaker in sorted(folder.iterdir()))
    return {file: texts[file.stem] for files in speakers for file in files}


def cached_outputs(recordings, cache):
    """Return the file of each recording's log probabilities. bfloat16 makes the network quick."""
    files = {audio: cache / f"{audio.stem}.npy" for audio in recordings}
    if missing := [audio for audio, file in files.items() if not file.exists()]:
        import torch
        import transformers

        network = transformers.Wav2Vec2ForCTC.from_pretrained(NETWORK).eval()
        convolution = network.wav2vec2.encoder.pos_conv_embed.conv
        torch.nn.utils.parametrize.remove_parametrizations(convolution, "weight")
        network.bfloat16().lm_head.float()
        cache.mkdir(parents=True, exist_ok=True)
        for audio in missing:
            samples, _ = soundfile.read(audio, dtype="float32")
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
            with torch.inference_mode():
                states = network.wav2vec2(torch.tensor(samples)[None].bfloat16())[0]
                np.save(files[audio], network.lm_head(states.float())[0].log_softmax(-1).numpy())
    return [str(file) for file in files.values()]


def greedy(outputs):
    labels = (LABELS[column] for column, _ in groupby(outputs.argmax(axis=1).tolist()))
    return "".join(label for label in labels if len(label) == 1)


def race(files, arpa, peers_python, passes):
    """Return each decoder's texts and seconds for each set of `files`."""
    decoder = sonorant.CtcDecoder(LABELS, lm=arpa)
    decoders = {"greedy": greedy, "sonorant": lambda outputs: decoder.decode(outputs).text}
    results = {
        name: {corpus: timed(decode, paths, passes) for corpus, paths in files.items()}
        for name, decode in decoders.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        plain, job = Path(folder, "lm.arpa"), Path(folder, "job.json")
        plain.write_bytes(gzip.decompress(arpa.read_bytes()))
        inputs = {"labels": LABELS, "arpa": str(plain), "words": decoder.lm.words}
        job.write_text(json.dumps(inputs | {"sets": files, "passes": passes}))
        for peer in ("pyctcdecode", "flashlight"):
            command = [peers_python, "-I", Path(__file__).with_name("ctc_peers.py"), peer, job]
            one_core = os.environ | {"OMP_NUM_THREADS": "1"}
            run = subprocess.run(command, stdout=subprocess.PIPE, check=True, env=one_core)
            results[peer] = json.loads(run.stdout)
    return results


def print_table(references, results):
    print("| speech | decoder | words | errors | WER % | CPU seconds | times ours |")
    print("|---|---|---|---|---|---|---|")
    for corpus, texts in references.items():
        truths = [scored_words(text.split()) for text in texts.values()]
        words = sum(map(len, truths))
        for name, by_corpus in results.items():
            hypotheses, seconds = by_corpus[corpus]
            pairs = zip(truths, hypotheses, strict=True)
            errors = sum(count_errors(r, scored_words(h.split())).errors for r, h in pairs)
            ratio = seconds / results["sonorant"][corpus][1]
            print(
                f"| {corpus} | {name} | {words} | {errors} | {100 * errors / words:.2f} "
                f"| {seconds:.3f} | {ratio:.1f} |"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("corpora", "cache", "peers_python"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--part", choices=["dev", "test"], default="test")
    parser.add_argument("--passes", type=int, default=3, help="the fastest counts")
    arguments = parser.parse_args()
    references = {
        name: read(arguments.corpora / name, arguments.part)
        for name, read in {
            "commonvoice-en": common_voice,
            "librispeech-speakers": librispeech,
        }.items()
    }
    files = {name: cached_outputs(texts, arguments.cache) for name, texts in references.items()}
    arpa = arguments.corpora / "librispeech-5h" / "lm.arpa.gz"
    print_table(references, race(files, arpa, arguments.peers_python, arguments.passes))


if __name__ == "__main__":
    main()
