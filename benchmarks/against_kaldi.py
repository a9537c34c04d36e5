"""The rows of `speed.py` whose peer is Kaldi. Its programs are on the PATH."""

import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

import sonorant
from exchange import close_to_kaldi
from exchange import features as specifier
from harness import SONORANT, Run, data_directories, fastest, in_turn, row, run_kaldi, timed
from sonorant.formats.files import write_lines
from sonorant.formats.table import read_table

_STAGES = ("lang", "features", "train_mono", "train_tri", "train_lda", "train_sat", "graph_sat")
_ONE_THREAD = "export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"


def kaldi_run(name, out):
    """Return a corpus's folder, the flags that train on it, and the results of Kaldi's recipe."""
    folder, flags = data_directories(name, out)
    programs, parts = Path(shutil.which("gmm-est")).parent, (folder / "train", folder / "test")
    return folder, flags, run_kaldi(programs, name, *parts, folder / "kaldi")


def in_parallel(folder, commands, cores=0):
    """Time shell commands that start together in `folder`."""
    started = "".join(f"({command}) 2>>log/speed & jobs+=($!)\n" for command in commands)
    script = f"cd '{folder}'; {_ONE_THREAD}\n{started}for j in ${{jobs[@]}}; do wait $j; done"
    return fastest("bash", "-eo", "pipefail", "-c", script, cores=cores)


def wer(folder, hypotheses):
    return sonorant.score(folder / "test", hypotheses).wer


def recipe(name, out):
    folder, flags, kaldi = kaldi_run(name, out)
    model, decoded = folder / "sat", folder / "heard"
    training = timed(*SONORANT, "train", *flags, "--out", model)
    decoding = fastest(*SONORANT, "decode", model, folder / "test", "--out", decoded)

    def theirs(*stages):
        return Run(sum(kaldi["stages"][stage]["wall_s"] for stage in stages), 0)

    wers = f"WER {wer(folder, decoded / 'text'):.2f}, {kaldi['systems']['sat']['test']['wer']:.2f}"
    whole = theirs(*_STAGES, "decode_sat_test", "score_sat_test")
    yield row(f"{name}: train sat", "Kaldi", training, theirs(*_STAGES))
    yield row(f"{name}: decode sat", "Kaldi", decoding, theirs("decode_sat_test"))
    yield row(f"{name}: audio to sat", "Kaldi", in_turn(training, decoding), whole, wers)


an4, librispeech = partial(recipe, "an4"), partial(recipe, "librispeech")


def imported(out):
    """Import Kaldi's triphones. Return LibriSpeech's folder, and the results of its recipe."""
    folder, _, kaldi = kaldi_run("librispeech", out)
    weight, run = kaldi["systems"]["tri"]["test"]["lm_weight"], folder / "kaldi"
    settings = {"lm_weight": weight, "word_penalty": 0}
    sonorant.import_kaldi(run / "tri", folder / "imported", lang=run / "lang", settings=settings)
    return folder, kaldi


def kaldi_features(folder, part, stored):
    """Return a data directory of Kaldi's own features, which are dithered, and its jobs."""
    data, run = folder / f"{part}-features", folder / "kaldi"
    locations = read_table(run / "data" / stored / "feats.scp")
    write_lines(data / "feats.scp", (f"{key} {run / place}" for key, place in locations.items()))
    for table in ("text", "utt2spk"):
        shutil.copy(folder / part / table, data)
    return data, sorted((run / "data" / stored).glob("[0-9]*"))


def decoding(out):
    """Both have Kaldi's features. Its beams, and its time for lattices, are those of its recipe."""
    (folder, kaldi), run = imported(out), out / "librispeech/kaldi"
    (data, jobs), tuned = (
        kaldi_features(folder, "test", "test_test"),
        kaldi["systems"]["tri"]["test"],
    )
    ours = fastest(*SONORANT, "decode", folder / "imported", data, "--out", folder / "heard")
    work, our_wer = "decoding 20,000 words", f"WER {wer(folder, folder / 'heard/text'):.2f}"
    lattices = Run(kaldi["stages"]["decode_tri_test"]["wall_s"], 0)
    yield row(work, "gmm-latgen-faster", ours, lattices, f"{our_wer}, {tuned['wer']:.2f}")
    search = f"--acoustic-scale={1 / tuned['lm_weight']} --beam=13 --max-active=7000"
    commands = (
        f"gmm-decode-faster {search} tri/final.mdl tri/HCLG.fst {specifier(job)} ark,t:heard.{n}"
        for n, job in enumerate(jobs)
    )
    theirs = in_parallel(run, commands)
    words = dict(map(reversed, read_table(run / "lang/words.txt").items()))
    word_ids = (pair for n in range(len(jobs)) for pair in read_table(run / f"heard.{n}").items())
    write_lines(run / "heard", (" ".join([k, *map(words.get, v.split())]) for k, v in word_ids))
    yield row(
        work, "gmm-decode-faster", ours, theirs, f"{our_wer}, {wer(folder, run / 'heard'):.2f}"
    )


def alignment(out):
    """Ours also writes a TextGrid for each file, and looks for wrong transcripts."""
    folder, run = imported(out)[0], out / "librispeech/kaldi"
    data, jobs = kaldi_features(folder, "train", "train")
    command = *SONORANT, "align", folder / "imported", data, "--out", folder / "aligned"
    ours = fastest(*command)
    commands = (
        f"compile-train-graphs tri/tree tri/final.mdl lang/L.fst ark:{job}/text.int ark:- |"
        "gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 "
        f"tri/final.mdl ark:- {specifier(job)} ark:aligned.{job.name}"
        for job in jobs
    )
    theirs = in_parallel(run, commands)
    timed(*command, "--export", "kaldi")
    close = close_to_kaldi("", run, folder / "aligned/ali.gz")
    accuracy = f"{np.mean(close):.1%} of boundaries within 10 ms"
    yield row("aligning 4 hours", "gmm-align-compiled", ours, theirs, accuracy)


def features(out):
    folder, script = kaldi_run("librispeech", out)[0], Path(__file__).with_name("peers.py")
    data, made, run = folder / "train", folder / "features", folder / "kaldi"

    def difference():
        ours, theirs = map(sonorant.read_archive, (made / "feats.ark", run / "own.ark"))
        return f"values within {max(np.abs(ours[key] - theirs[key]).max() for key in theirs):.1g}"

    for kind in ("mfcc", "plp"):
        flags = "--preset", f"kaldi-{kind}", "--out", made
        ours, peer = fastest(*SONORANT, "features", data, *flags, cores=1), f"compute-{kind}-feats"
        theirs = in_parallel(run, [f"{peer} --dither=0 scp:{data}/wav.scp ark:own.ark"], cores=1)
        work = f"{kind.upper()} of 4 hours, one core"
        yield row(work, peer, ours, theirs, difference())
        if kind == "mfcc":
            theirs = timed(sys.executable, script, "mfcc", data, run / "own.ark", cores=1)
            yield row(work, "kaldi-native-fbank", ours, theirs, difference())
