"""Models, alignments and lattices, to and from Kaldi's own programs, on part of AN4."""

import os
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import sonorant
from harness import write_data_directory
from sonorant import Model, SonorantError, registry
from sonorant.formats.language import read_any_lexicon
from sonorant.formats.table import read_transcripts
from support import call, refusal, write

GRAPH = """
fsttablecompose {lang}/L_disambig.fst {lang}/G.fst | fstdeterminizestar --use-log=true |
  fstminimizeencoded | fstcomposecontext --read-disambig-syms={lang}/phones/disambig.int labels |
  fstarcsort > CLG.fst
make-h-transducer --disambig-syms-out=marks labels {exp}/tree {exp}/final.mdl > H.fst
fsttablecompose H.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols marks |
  add-self-loops --self-loop-scale=0.1 {exp}/final.mdl > HCLG.fst
"""


@pytest.fixture(scope="module")
def run(kaldi, shared, tmp_path_factory):
    """Kaldi's recipe on a third of the training speakers. Five others are the test set."""
    folder, an4 = tmp_path_factory.mktemp("kaldi"), shared / "corpora/an4"
    spoken = registry.create("corpus", "an4").read(an4).train
    speakers, parts = sorted({u.speaker for u in spoken}), {}
    for name, chosen in {"train": speakers[::3], "test": speakers[1::15]}.items():
        own = [(u, folder / f"{u.speaker}-{u.id}.wav") for u in spoken if u.speaker in chosen]
        for utterance, path in own:
            soundfile.write(path, *soundfile.read(utterance.audio, dtype="int16"))
        renamed = [replace(u, id=path.stem, audio=str(path)) for u, path in own]
        parts[name] = write_data_directory(folder / name, renamed)
    language = {"lexicon": an4 / "etc/an4.dic", "lm": an4 / "etc/an4.lm"}
    flags = [f"--{name}={path}" for name, path in {**parts, **language}.items()]
    tool = shared / "tools/kaldi_baseline.py"
    call(sys.executable, tool, *flags, "--out", folder / "exp", "--kaldi-bin", kaldi)

    def shell(script, cwd=folder):
        path = {"PATH": f"{kaldi}{os.pathsep}{os.environ['PATH']}"}
        return call("bash", "-eo", "pipefail", "-c", script, cwd=cwd, env=os.environ | path)

    for name in ("mono", "tri", "sat"):
        sonorant.import_kaldi(folder / "exp" / name, folder / name, lang=folder / "exp/lang")
    return SimpleNamespace(folder=folder, shell=shell, language=language, **parts)


def features(data, deltas=True):
    """Return Kaldi's specifier for a directory that `sonorant features` wrote."""
    pipe = f"apply-cmvn --utt2spk=ark:{data}/utt2spk scp:{data}/cmvn.scp scp:{data}/feats.scp ark:-"
    return f'"ark:{pipe} |{" add-deltas ark:- ark:- |" * deltas}"'


def best_paths(run, lattices, words, weight=12):
    """Return what Kaldi finds best in the lattices of a specifier."""
    command = f"lattice-best-path --acoustic-scale={1 / weight} '{lattices}' ark,t:-"
    symbols = dict(reversed(line.split()) for line in words.read_text().splitlines())
    rows = (line.split() for line in run.shell(command).splitlines())
    return {key: tuple(symbols[n] for n in numbers) for key, *numbers in rows}


def differing(first, second):
    assert first.keys() == second.keys()
    return np.mean([first[key] != second[key] for key in first])


def heard(decoded):
    assert not decoded.faults
    return {key: said.words for key, said in decoded.transcripts.items()}


@pytest.mark.parametrize(("system", "most"), [("mono", 0.12), ("tri", 0.12), ("sat", 0.3)])
def test_an_imported_model_hears_what_kaldi_does(run, tmp_path, system, most):
    lattices = f"ark:gzip -cd exp/{system}/test/lat.*.gz |"
    theirs = best_paths(run, lattices, run.folder / "exp/lang/words.txt")
    ours = heard(sonorant.decode(run.folder / system, run.test, tmp_path))
    # The homophones O and OH tie, so either may win.
    same = ({k: tuple(w.replace("OH", "O") for w in own[k]) for k in own} for own in (ours, theirs))
    assert differing(*same) < most


def test_text_models_and_lang_directories_read_as_the_originals(run, tmp_path):
    run.shell(f"gmm-copy --binary=false exp/tri/final.mdl {tmp_path}/final.mdl")
    run.shell(f"copy-tree --binary=false exp/tri/tree {tmp_path}/tree")
    text = sonorant.import_kaldi(tmp_path, tmp_path / "model", lang=run.folder / "exp/lang")
    first, second = (m.recogniser.acoustics.model for m in (text, Model.load(run.folder / "tri")))
    np.testing.assert_array_equal(first.tree.nodes, second.tree.nodes)
    np.testing.assert_allclose(first.mixtures.means, second.mixtures.means, atol=1e-3)
    lexicons = (read_any_lexicon(p) for p in (run.folder / "exp/lang", run.language["lexicon"]))
    assert sorted(next(lexicons).entries()) == sorted(next(lexicons).entries())


def test_alignments_agree_and_kaldi_reads_ours(run, tmp_path):
    model = run.folder / "tri"
    sonorant.align(model, run.train, tmp_path, export="kaldi")
    run.shell(
        "cat exp/data/train/[12]/text.int | compile-train-graphs exp/tri/tree exp/tri/final.mdl "
        "exp/lang/L.fst ark:- ark:graphs\n"
        "sort -u exp/data/train/[12]/utt2spk > exp/data/train/utt2spk;"
        "gmm-align-compiled --acoustic-scale=0.1 --self-loop-scale=0.1 --retry-beam=400 "
        f"exp/tri/final.mdl ark:graphs {features('exp/data/train')} 'ark:| gzip > ali.1.gz'"
    )
    close = []
    files = run.folder / "ali.1.gz", tmp_path / "ali.gz"
    lengths = "ali-to-phones --write-lengths exp/tri/final.mdl 'ark:gzip -cd {} |' ark,t:-"
    for pair in zip(*(run.shell(lengths.format(file)).splitlines() for file in files), strict=True):
        theirs, ours = (np.cumsum([int(n) for n in line.split()[2::3]]) for line in pair)
        close += [np.abs(ours - edge).min() <= 1 for edge in theirs[:-1]]
    assert np.mean(close) > 0.95
    run.shell("ali-to-pdf exp/tri/final.mdl 'ark:gzip -cd ali.1.gz |' ark,t:pdfs")
    pdfs = sonorant.read_alignments(run.folder / "pdfs", "pdf")
    for key, own in sonorant.read_alignments(files[0], model=model, to="pdf").items():
        assert own.kind == "pdf" and own.ids.tolist() == pdfs[key].ids.tolist()


@pytest.mark.parametrize("system", ["mono", "tri", "sat"])
def test_kaldi_decodes_aligns_and_rescores_with_our_model(run, tmp_path, system):
    model = sonorant.train(run.train, tmp_path / "model", system=system, **run.language)
    sonorant.export_kaldi(model, tmp_path)
    sonorant.features(run.test, tmp_path / "data")
    settings, feats = {"lm_weight": 12, "word_penalty": 0}, features("data", system != "sat")
    if system == "sat":  # its first pass, since the adaptations differ
        feats = (
            feats[:-1] + ' splice-feats ark:- ark:- | transform-feats exp/final.mat ark:- ark:- |"'
        )
        run.shell("mv exp/final.alimdl exp/final.mdl", tmp_path)
        acoustics = model.recogniser.acoustics
        plain = replace(acoustics, model=acoustics.adaptation.unadapted, adaptation=None)
        model = replace(model, recogniser=replace(model.recogniser, acoustics=plain))
    ours = heard(
        sonorant.decode(model, run.test, tmp_path / "out", export="kaldi", settings=settings)
    )
    sonorant.align(model, run.test, tmp_path / "out", export="kaldi")
    run.shell(
        GRAPH.format(lang="lang", exp="exp")
        + f"gmm-latgen-faster --acoustic-scale=0.08333 exp/final.mdl HCLG.fst {feats} ark:lat\n"
        f"gmm-rescore-lattice exp/final.mdl 'ark:gzip -cd out/lat.gz |' {feats} ark:rescored\n"
        "lattice-align-words lang/phones/word_boundary.int exp/final.mdl ark:rescored ark:words\n"
        f"gmm-acc-stats-ali exp/final.mdl {feats} 'ark:gzip -cd out/ali.gz |' statistics",
        tmp_path,
    )
    words = tmp_path / "lang/words.txt"
    assert best_paths(run, f"ark:gzip -cd {tmp_path}/out/lat.gz |", words) == ours
    for name in ("lat", "words"):
        assert differing(best_paths(run, f"ark:{tmp_path}/{name}", words), ours) < 0.2
    back = sonorant.import_kaldi(tmp_path / "exp", tmp_path / "back", lang=tmp_path / "lang")
    assert differing(heard(sonorant.decode(back, run.test, tmp_path / "again")), ours) < 0.15
    assert len(read_any_lexicon(tmp_path / "dict").labels) == len(model.recogniser.lexicon.labels)


def test_log_likelihoods_decode_as_their_features_do(run, tmp_path):
    sonorant.features(
        run.test, tmp_path / "data", preset="kaldi-mfcc", settings={"features.energy": 0}
    )
    run.shell(
        f"gmm-compute-likes exp/tri/final.mdl {features(tmp_path / 'data')} ark:{tmp_path}/l.ark"
    )
    model = run.folder / "tri"
    given = heard(sonorant.decode(model, tmp_path / "l.ark", tmp_path / "a", log_likelihoods=True))
    assert differing(given, heard(sonorant.decode(model, run.test, tmp_path / "b"))) < 0.1
    wrong = sonorant.decode(model, tmp_path / "data", tmp_path / "c", log_likelihoods=True)
    assert (
        all("13 values in a frame" in reason for reason in wrong.faults.values()) and wrong.faults
    )


def test_our_svms_rescore_kaldis_lattices_and_lists(run, tmp_path):
    exp, lang = run.folder / "exp/tri", run.folder / "exp/lang"
    model = sonorant.import_kaldi(exp, tmp_path / "model", lang=lang, svm=run.train)
    assert model.recogniser.weights.extra["svm"] > 0
    run.shell(
        "gzip -cd exp/tri/test/lat.*.gz | lattice-to-nbest --acoustic-scale=.08 --n=3 ark:- ark:- |"
        f"tee {tmp_path}/lists | lattice-copy ark:- ark,t:{tmp_path}/lists.txt"
    )
    lists = best_paths(run, f"ark:{tmp_path}/lists", lang / "words.txt")
    for name in ("lists", "lists.txt"):
        found = sonorant.decode(model, run.test, tmp_path / "out", lattices=tmp_path / name)
        for key, said in found.transcripts.items():
            assert "svm" in said.nbest.scores and said.words in [
                lists.get(f"{key}-{n}") for n in (1, 2, 3)
            ]
    assert not sonorant.decode(model, run.test, tmp_path / "out", lattices=exp / "test").faults
    errors = (
        sonorant.score(run.test, own / "text").errors for own in (tmp_path / "out", exp / "test")
    )
    assert next(errors) < 1.1 * next(errors)


def test_kaldis_features_train_without_audio(run, tmp_path):
    for part, source in {"train": "train", "test": "test_test"}.items():
        lines = (run.folder / f"exp/data/{source}/feats.scp").read_text()
        write(tmp_path / part / "feats.scp", lines.replace(" data/", f" {run.folder}/exp/data/"))
        for name in ("text", "utt2spk"):
            shutil.copy(run.folder / part / name, tmp_path / part)
    lang = run.folder / "exp/lang"
    model = sonorant.train(
        tmp_path / "train", tmp_path / "model", lexicon=lang, lm=lang, system="tri"
    )
    sonorant.decode(tmp_path / "model", tmp_path / "test", tmp_path / "out")
    assert sonorant.score(run.test, tmp_path / "out/text").wer < 35
    assert len(read_transcripts(tmp_path / "out/text")) == len(read_transcripts(run.test / "text"))
    with pytest.raises(SonorantError, match="cannot take audio"):
        model.transcribe(np.zeros(16000), 16000)


def test_a_mismatched_import_is_refused(run, tmp_path, capsys):
    exp, flags = run.folder / "exp", ["--out", tmp_path / "model", "--mfcc-config", tmp_path / "c"]
    for config, cause in {
        "--num-ceps=20": "20 MFCCs",
        "--snip-edges=false": "not implemented",
    }.items():
        write(tmp_path / "c", config)
        assert cause in refusal(capsys, "import-kaldi", exp / "sat", "--lang", exp / "lang", *flags)
    assert "final.mdl cannot" in refusal(
        capsys, "import-kaldi", exp, "--lang", exp / "lang", *flags[:2]
    )
