"""Models, alignments and lattices, to and from Kaldi's own programs, on part of AN4."""

import shutil
import sys
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import exchange
import sonorant
from exchange import best_paths, features
from harness import write_data_directory
from sonorant import Model, SonorantError, registry
from sonorant.evaluation.wer import count_errors
from sonorant.formats.language import read_any_lexicon
from sonorant.formats.transcripts import read_transcripts
from support import ROOT, call, refusal, write
from test_manual import run_examples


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

    shell = partial(exchange.shell, kaldi, folder=folder)
    for name in ("mono", "tri", "sat"):
        sonorant.import_kaldi(folder / "exp" / name, folder / name, lang=folder / "exp/lang")
    return SimpleNamespace(folder=folder, bin=kaldi, shell=shell, language=language, **parts)


def untied(words):
    """The homophones O and OH tie, so either may win."""
    return [word.replace("OH", "O") for word in words]


def differing(first, second):
    assert first.keys() == second.keys()
    return np.mean([untied(first[key]) != untied(second[key]) for key in first])


def errors(reference, hypothesis):
    said, found = map(read_transcripts, (reference, hypothesis))
    return sum(count_errors(untied(said[key]), untied(found[key])).errors for key in said)


def hypotheses_of(decoded):
    assert not decoded.faults
    return {key: transcript.words for key, transcript in decoded.transcripts.items()}


@pytest.mark.parametrize(("system", "most"), [("mono", 0.12), ("tri", 0.12), ("sat", 0.3)])
def test_an_imported_model_hears_what_kaldi_does(run, tmp_path, system, most):
    lattices = f"ark:gzip -cd {run.folder}/exp/{system}/test/lat.*.gz |"
    theirs = best_paths(run.bin, lattices, run.folder / "exp/lang/words.txt")
    ours = hypotheses_of(sonorant.decode(run.folder / system, run.test, tmp_path))
    assert differing(ours, theirs) < most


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
    close = exchange.close_boundaries(run.bin, run.folder / "exp", "train", tmp_path / "ali.gz")
    assert np.mean(close) > 0.95
    run.shell(
        "gzip < exp/tri/ali.1 > ali.1.gz; ali-to-pdf exp/tri/final.mdl ark:exp/tri/ali.1 ark,t:pdfs"
    )
    pdfs = sonorant.read_alignments(run.folder / "pdfs", "pdf")
    for key, own in sonorant.read_alignments(
        run.folder / "ali.1.gz", model=model, to="pdf"
    ).items():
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
        run.shell("mv exp/final.alimdl exp/final.mdl", folder=tmp_path)
        acoustics = model.recogniser.acoustics
        plain = replace(acoustics, model=acoustics.adaptation.unadapted, adaptation=None)
        model = replace(model, recogniser=replace(model.recogniser, acoustics=plain))
    ours = hypotheses_of(
        sonorant.decode(model, run.test, tmp_path / "out", export="kaldi", settings=settings)
    )
    sonorant.align(model, run.test, tmp_path / "out", export="kaldi")
    run.shell(
        exchange.GRAPH
        + f"gmm-latgen-faster --acoustic-scale=0.08333 exp/final.mdl HCLG.fst {feats} ark:lat\n"
        f"gmm-rescore-lattice exp/final.mdl 'ark:gzip -cd out/lat.gz |' {feats} ark:rescored\n"
        "lattice-align-words lang/phones/word_boundary.int exp/final.mdl ark:rescored ark:words\n"
        f"gmm-acc-stats-ali exp/final.mdl {feats} 'ark:gzip -cd out/ali.gz |' statistics",
        folder=tmp_path,
    )
    words = tmp_path / "lang/words.txt"
    assert best_paths(run.bin, f"ark:gzip -cd {tmp_path}/out/lat.gz |", words) == ours
    for name in ("lat", "words"):
        assert differing(best_paths(run.bin, f"ark:{tmp_path}/{name}", words), ours) < 0.2
    back = sonorant.import_kaldi(tmp_path / "exp", tmp_path / "back", lang=tmp_path / "lang")
    assert (
        differing(hypotheses_of(sonorant.decode(back, run.test, tmp_path / "again")), ours) < 0.15
    )
    assert len(read_any_lexicon(tmp_path / "dict").labels) == len(model.recogniser.lexicon.labels)


def test_log_likelihoods_decode_as_their_features_do(run, tmp_path):
    sonorant.features(
        run.test, tmp_path / "data", preset="kaldi-mfcc", settings={"features.energy": 0}
    )
    run.shell(
        f"gmm-compute-likes exp/tri/final.mdl {features(tmp_path / 'data')} ark:{tmp_path}/l.ark"
    )
    model = run.folder / "tri"
    given = hypotheses_of(
        sonorant.decode(model, tmp_path / "l.ark", tmp_path / "a", log_likelihoods=True)
    )
    theirs = f"ark:gzip -cd {run.folder}/exp/tri/test/lat.*.gz |"
    assert differing(given, best_paths(run.bin, theirs, run.folder / "exp/lang/words.txt")) < 0.12
    assert differing(given, hypotheses_of(sonorant.decode(model, run.test, tmp_path / "b"))) < 0.1
    wrong = sonorant.decode(model, tmp_path / "data", tmp_path / "c", log_likelihoods=True)
    assert (
        all("13 values in a frame" in reason for reason in wrong.faults.values()) and wrong.faults
    )


def test_our_svms_rescore_kaldis_lattices_and_lists(run, tmp_path):
    exp, lang = run.folder / "exp/tri", run.folder / "exp/lang"
    model = sonorant.import_kaldi(exp, tmp_path / "model", lang=lang, svm=run.train)
    run.shell(
        "gzip -cd exp/tri/test/lat.*.gz | lattice-to-nbest --acoustic-scale=.08 --n=3 ark:- ark:- |"
        f"tee {tmp_path}/lists | lattice-copy ark:- ark,t:{tmp_path}/lists.txt"
    )
    lists = best_paths(run.bin, f"ark:{tmp_path}/lists", lang / "words.txt")
    for name in ("lists", "lists.txt"):
        found = sonorant.decode(model, run.test, tmp_path / "out", lattices=tmp_path / name)
        for key, said in found.transcripts.items():
            assert "svm" in said.nbest.scores and said.words in [
                lists.get(f"{key}-{n}") for n in (1, 2, 3)
            ]
    assert not sonorant.decode(model, run.test, tmp_path / "out", lattices=exp / "test").faults
    ours, theirs = (errors(run.test / "text", o / "text") for o in (tmp_path / "out", exp / "test"))
    assert ours < theirs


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
        "--htk-compat=true": "htk-compat",
    }.items():
        write(tmp_path / "c", config)
        assert cause in refusal(capsys, "import-kaldi", exp / "sat", "--lang", exp / "lang", *flags)
    assert "final.mdl cannot" in refusal(
        capsys, "import-kaldi", exp, "--lang", exp / "lang", *flags[:2]
    )


def test_the_manuals_examples_run(run, tmp_path):
    links = {"data/train": run.train, "data/test": run.test, "data/lang": run.folder / "exp/lang"}
    for name, source in {**links, "exp/tri1": run.folder / "exp/tri"}.items():
        shutil.copytree(source, tmp_path / name)
    (tmp_path / "exp/tri1/test").rename(tmp_path / "exp/tri1/decode")
    write(tmp_path / "conf/mfcc.conf", "--use-energy=false  # as in the recipes\n")
    run.shell(f"gzip < exp/tri/ali.1 > {tmp_path}/exp/tri1/ali.1.gz")
    scored = f"{features('data/test_test/1')} ark:{tmp_path}/scores.ark"
    run.shell(f"gmm-compute-likes tri/final.mdl {scored}", folder=run.folder / "exp")
    run_examples(ROOT / "docs/kaldi.md", tmp_path)
