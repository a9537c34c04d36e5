"""How closely models agree after they move between Kaldi and Sonorant, on AN4's test set.

Each pair of error rates has the same weights. Kaldi's run is kept in OUT/kaldi.
"""

import os
import subprocess

import numpy as np

import sonorant
from harness import AN4, as_wav, parser, run_kaldi, write_data_directory
from sonorant.evaluation.results import Table
from sonorant.formats.files import write_lines

GRAPH = """
fsttablecompose lang/L_disambig.fst lang/G.fst | fstdeterminizestar --use-log=true |
  fstminimizeencoded | fstcomposecontext --read-disambig-syms=lang/phones/disambig.int labels |
  fstarcsort > CLG.fst
make-h-transducer --disambig-syms-out=marks labels exp/tree exp/final.mdl > H.fst
fsttablecompose H.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols marks |
  add-self-loops --self-loop-scale=0.1 exp/final.mdl > HCLG.fst
"""


def shell(kaldi_bin, script, folder):
    path = {"PATH": f"{kaldi_bin}{os.pathsep}{os.environ['PATH']}"}
    command = ["bash", "-eo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=folder, env=os.environ | path, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr[-1500:].decode())
    return done.stdout.decode()


def features(data, deltas=True):
    """Return Kaldi's specifier for a directory that has feats.scp and cmvn.scp."""
    pipe = f"apply-cmvn --utt2spk=ark:{data}/utt2spk scp:{data}/cmvn.scp scp:{data}/feats.scp ark:-"
    return f'"ark:{pipe} |{" add-deltas ark:- ark:- |" * deltas}"'


def best_paths(kaldi_bin, lattices, words, weight=12):
    """Return what Kaldi finds best in the lattices of a specifier."""
    command = f"lattice-best-path --acoustic-scale={1 / weight} '{lattices}' ark,t:-"
    symbols = dict(reversed(line.split()) for line in words.read_text().splitlines())
    rows = (line.split() for line in shell(kaldi_bin, command, ".").splitlines())
    return {key: tuple(symbols[n] for n in numbers) for key, *numbers in rows}


def close_boundaries(kaldi_bin, run, part, ours):
    """Align with Kaldi's triphones, and compare."""
    script = "\n".join(
        f"compile-train-graphs tri/tree tri/final.mdl lang/L.fst ark:{job}/text.int ark:- |"
        "gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --retry-beam=400 "
        f"tri/final.mdl ark:- {features(job)} ark:aligned.{job.name}"
        for job in sorted((run / "data" / part).glob("[0-9]*"))
    )
    shell(kaldi_bin, script, run)
    return close_to_kaldi(kaldi_bin, run, ours)


def close_to_kaldi(kaldi_bin, run, ours):
    """Return, for each phone boundary in `run/aligned.*`, if `ours` has one within a frame."""

    def ends(source):
        lengths = f"{source} | ali-to-phones --write-lengths tri/final.mdl ark:- ark,t:-"
        rows = (line.split() for line in shell(kaldi_bin, lengths, run).splitlines())
        return {fields[0]: np.cumsum(list(map(int, fields[2::3]))) for fields in rows}

    kaldi_ends, our_ends = ends("cat aligned.*"), ends(f"gzip -cd {ours}")
    return [
        np.abs(our_ends[key] - edge).min() <= 1
        for key in kaldi_ends
        for edge in kaldi_ends[key][:-1]
    ]


def imported(name, tuned, out):
    settings = {key: tuned[key] for key in ("lm_weight", "word_penalty")}
    exp, lang = out / "kaldi" / name, out / "kaldi/lang"
    model = sonorant.import_kaldi(exp, out / f"imported-{name}", lang=lang, settings=settings)
    sonorant.decode(model, out / "test", out / "heard")
    return [f"Kaldi's {name}", tuned["wer"], sonorant.score(out / "test", out / "heard/text").wer]


def rescored(tuned, out):
    settings = {key: tuned[key] for key in ("lm_weight", "word_penalty")}
    exp, flags = out / "kaldi/tri", {"lang": out / "kaldi/lang", "svm": out / "train"}
    model = sonorant.import_kaldi(exp, out / "with-svms", settings=settings, **flags)
    sonorant.decode(model, out / "test", out / "heard", lattices=exp / "test")
    total = sonorant.score(out / "test", out / "heard/text")
    return ["Kaldi's tri lattices, with our SVMs", tuned["wer"], total.wer]


def exported(kaldi_bin, out):
    language = {"lexicon": AN4 / "etc/an4.dic", "lm": AN4 / "etc/an4.lm"}
    model, folder = sonorant.train(out / "train", out / "ours", system="tri", **language), out / "x"
    sonorant.export_kaldi(model, folder)
    sonorant.features(out / "test", folder / "data")
    sonorant.decode(
        model, out / "test", out / "heard", settings={"lm_weight": 15, "word_penalty": 0}
    )
    search = f"gmm-latgen-faster --acoustic-scale={1 / 15} exp/final.mdl HCLG.fst"
    shell(kaldi_bin, f"{GRAPH}{search} {features('data')} ark:lat", folder)
    hypotheses = best_paths(kaldi_bin, f"ark:{folder}/lat", folder / "lang/words.txt", 15)
    write_lines(folder / "text", (" ".join([key, *words]) for key, words in hypotheses.items()))
    texts = folder / "text", out / "heard/text"
    return ["our tri", *(sonorant.score(out / "test", text).wer for text in texts)]


def main():
    options = parser(__doc__)
    options.add_argument("--kaldi-bin", required=True)
    arguments = options.parse_args()
    out, kaldi_bin, corpus = (
        arguments.out,
        arguments.kaldi_bin,
        as_wav("an4", arguments.out / "wav"),
    )
    train, test = (write_data_directory(out / n, getattr(corpus, n)) for n in ("train", "test"))
    systems = run_kaldi(kaldi_bin, "an4", train, test, out / "kaldi")["systems"]
    rows = [imported(name, systems[name]["test"], out) for name in ("mono", "tri", "lda", "sat")]
    rows += [exported(kaldi_bin, out), rescored(systems["tri"]["test"], out)]
    print(Table(["model", "WER % in Kaldi", "here"], rows))
    sonorant.align(out / "imported-tri", train, out / "aligned", export="kaldi")
    close = close_boundaries(kaldi_bin, out / "kaldi", "train", out / "aligned/ali.gz")
    print(f"{np.mean(close):.1%} of {len(close)} training phone boundaries are within 10 ms")


if __name__ == "__main__":
    main()
