"""How each reader's and command's time grows from a small input to ten times the usual one.

The readers' files, the language models' text and the EMA sessions are synthetic. Other speech is
AN4's training set, or copies of it.
"""

import struct
import sys
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np
import soundfile

import sonorant
from harness import LANGUAGE, SONORANT, as_wav, parser, timed, write_data_directory
from language_models import write_text
from sonorant.data.corpus import Utterance
from sonorant.data.tiers import Interval, Tier
from sonorant.evaluation.results import Table
from sonorant.formats import annotations, arpa, audio, folder, letters, lexicon, transcripts
from sonorant.formats.files import write_lines
from sonorant.formats.htk import features as htk_features
from sonorant.formats.htk import labels as htk_labels
from sonorant.formats.kaldi import ark as kaldi_ark
from sonorant.formats.nist import stm
from sonorant_ema.formats import track_table
from sonorant_htk import slf as htk_lattice
from sonorant_kaldi import lattice_file as kaldi_lattice
from sonorant_scoring import glm
from sonorant_scoring.ctm import read_ctm

SCALES = 0.01, 1, 10
_WORDS = 500_000
EMA_RECORDINGS = 67  # three minutes


def lines(line, head=lambda count: [], tail=()):
    return lambda path, count: write_lines(path, [*head(count), *map(line, range(count)), *tail])


def write_grid(path, count):
    intervals = [Interval(n, n + 0.5, f"w{n}") for n in range(count)]
    annotations.write_textgrid(path, [Tier("speech", intervals)], count)


def write_eaf(path, count):
    import pympi

    eaf = pympi.Eaf()
    for n in range(count):
        eaf.add_annotation("default", 1000 * n, 1000 * n + 500, f"w{n}")
    path.unlink(missing_ok=True)
    eaf.to_file(str(path))


def write_ark(path, count):
    matrices = ((f"u{n}", np.ones((500, 13), "f4")) for n in range(count))
    kaldi_ark.write_matrices(path, path.with_suffix(".scp"), matrices)


def write_htk(path, count):
    path.write_bytes(struct.pack(">iihh", count, 100_000, 52, 9) + bytes(52 * count))


def write_sound(path, count):
    soundfile.write(path, np.random.default_rng(0).integers(-99, 99, 16000 * count, "i2"), 16000)


def read_sound(path):
    return audio.read_audio(Utterance("", "", str(path)))


def arpa_head(count):
    return ["\\data\\", f"ngram 1={count + 2}", "\\1-grams:", "-1 <s>", "-1 </s>"]


def slf_head(count):
    return [f"N={count + 1} L={count}", *(f"I={n} t={n}" for n in range(count + 1))]


# By file name: the usual number of entries, seconds or frames, a writer, and the reader.
READERS = {
    "lexicon.txt": (50_000, lines(lambda n: f"w{n} p{n % 40} a b c"), lexicon.read_lexicon),
    "letters.txt": (100, lines(lambda n: f"{chr(0x4E00 + n)} p{n % 40}"), letters.read_letters),
    "lm.arpa": (100_000, lines(lambda n: f"-5 w{n}", arpa_head, ["\\end\\"]), arpa.read_arpa),
    "text": (30_000, lines(lambda n: f"u{n}{' word' * 20}"), transcripts.read_transcripts),
    "a.trn": (30_000, lines(lambda n: f"{'word ' * 20}(u{n})"), transcripts.read_transcripts),
    "a.ctm": (50_000, lines(lambda n: f"r A {n} 0.5 word"), read_ctm),
    "a.stm": (5000, lines(lambda n: f"r A s {n} {n + 1}{' word' * 20}"), stm.read_stm),
    "a.glm": (2000, lines(lambda n: f"W{n} => V{n} / [ ] __ [ ]", lambda _: [";;"]), glm.read_glm),
    "a.mlf": (
        30_000,
        lines(lambda n: f'"*/u{n}.lab"\nword\n.', lambda _: ["#!MLF!#"]),
        htk_labels.read_mlf,
    ),
    "a.slf": (
        10_000,
        lines(lambda n: f"J={n} S={n} E={n + 1} W=w a=-1 l=-1", slf_head),
        htk_lattice.read_slf,
    ),
    "lat.txt": (
        10_000,
        lines(lambda n: f"u{n} \n0 1 1 1,2,1_2\n1\n"),
        lambda p: kaldi_lattice.read_lattices([p], "ab", ()),
    ),
    "wav.scp": (
        30_000,
        lines(lambda n: f"u{n} /audio/{n}.wav"),
        lambda p: folder.read_data(p.parent),
    ),
    "a.csv": (
        10_000,
        lines(lambda n: f"{n / 200}{',1.5' * 2}", lambda _: ["time,tt_x,tt_y"]),
        track_table.read_track_table,
    ),
    "a.TextGrid": (5000, write_grid, annotations.read_tiers),
    "a.eaf": (2000, write_eaf, annotations.read_tiers),
    "a.ark": (1000, write_ark, sonorant.read_archive),
    "a.htk": (60_000, write_htk, htk_features.read_htk),
    "a.wav": (600, write_sound, read_sound),
    "a.flac": (600, write_sound, read_sound),
}


def reader_rows(out):
    for name, (usual, write, read) in READERS.items():
        path, row = out / name.replace(".", "-") / name, [name, usual]
        path.parent.mkdir(parents=True, exist_ok=True)
        for scale in SCALES:
            write(path, round(usual * scale))
            start = time.perf_counter()
            read(path)
            row.append(time.perf_counter() - start)
        yield row


def commands(data, out):
    """The model is always that of the usual size, so that only the input grows."""
    model, lexicon_flags, decoded = out.parent / "1/model", LANGUAGE["an4"][:2], out / "heard"
    parts = "--train", out.parent / "0.01/data", "--test", data, *lexicon_flags
    return {
        "validate": [data, *lexicon_flags],
        "features": [data, "--out", out / "features"],
        "train": [data, *lexicon_flags, "--system=tri", "--out", out / "model"],
        "decode": [model, data, "--out", decoded],
        "align": [model, data, "--out", out / "aligned"],
        "score": [data, decoded / "text"],
        "lm train": [out / "words.txt", "--out", out / "lm.arpa"],
        "lm prune": [out / "lm.arpa", "--size", 30_000, "--out", out / "small.arpa"],
        "lm perplexity": [out / "lm.arpa", out / "words.txt"],
        "suspects": [model, data, "--out", out / "suspects"],
        "export-kaldi": [out / "model", "--out", out / "exp"],
        "import-kaldi": [out / "exp/exp", "--lang", out / "exp/lang", "--out", out / "imported"],
        "run custom": [*parts, "--set=systems=mono", "--out", out / "run"],
        "compare": [out / "run", out / "run"],
        "ema train": [out / "ema", "--method=paper", "--set=speaker=fsim0", "--out", out / "tract"],
        "ema predict": [out.parent / "1/tract", out / "ema", "--out", out / "tracks"],
    }


def function_rows(out):
    """Each function has been called once before."""
    model, tract = sonorant.Model.load(out / "1/model"), sonorant.EmaModel.load(out / "1/tract")
    spoken = as_wav("an4", out / "wav").train
    sounds = [soundfile.read(u.audio)[0] for u in spoken[:240]]
    functions = {
        "extract": lambda sound, _: sonorant.extract(sound, 16000),
        "Model.transcribe": lambda sound, _: model.transcribe(sound, 16000),
        "Model.align_text": lambda sound, text: model.align_text(sound, 16000, text),
        "EmaModel.predict": lambda sound, _: tract.predict(sound, 16000),
    }
    for name, function in functions.items():
        row = [name]
        for count in (1, 1, 24, 240):
            arguments = (
                np.concatenate(sounds[:count]),
                " ".join(w for u in spoken[:count] for w in u.words),
            )
            start = time.perf_counter()
            function(*arguments)
            row.append(1000 * (time.perf_counter() - start) / (len(arguments[0]) / 16000))
        yield [name, *row[2:]]


def command_rows(out, only):
    spoken, rows = as_wav("an4", out / "wav").train, defaultdict(dict)
    write_data_directory(out / "0.01/data", spoken[::100])
    for scale in (1, *(scale for scale in SCALES if scale != 1)):
        copies = [
            replace(u, id=f"{n}{u.id}", speaker=f"{n}{u.speaker}")
            for n in range(max(1, scale))
            for u in spoken[:: round(max(1, 1 / scale))]
        ]
        data = write_data_directory(out / f"{scale}/data", copies)
        recordings = max(10, round(EMA_RECORDINGS * scale))
        timed(sys.executable, "-m", "sonorant_corpora.simulation", data.parent / "ema", recordings)
        write_text(data.parent / "words.txt", round(_WORDS * scale))
        for name, flags in commands(data, data.parent).items():
            if not only or name in only:
                rows[name][scale] = timed(*SONORANT, *name.split(), *flags)
    for name, runs in rows.items():
        yield [name, *(runs[scale].seconds for scale in SCALES), round(runs[SCALES[-1]].megabytes)]


def main():
    options = parser(__doc__)
    options.add_argument("--only", nargs="+", metavar="COMMAND", help="and no reader or function")
    arguments, times = options.parse_args(), ["s at 1 %", "usual", "ten times"]
    out = arguments.out
    print(Table(["command", *times, "peak MB"], [*command_rows(out, arguments.only)]), flush=True)
    if not arguments.only:
        lengths = ["one utterance", "a minute", "ten minutes"]
        print(Table(["ms for a second of", *lengths], [*function_rows(out)]), flush=True)
        print(Table(["reader", "usual size", *times], [*reader_rows(out)]))


if __name__ == "__main__":
    main()
