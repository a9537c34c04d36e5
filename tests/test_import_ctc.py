"""`import-ctc`, with tiny random networks."""

import json
import shutil
from importlib.util import find_spec

import numpy as np
import pytest
import soundfile

import sonorant
from conftest import required
from sonorant.cli import main
from support import refusal, write

LABELS = ["|", *"ABCDEFGHIJKLMNOPQRSTUVWXYZ'", "[UNK]", "[PAD]"]
SIZES = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
SIZES |= {"intermediate_size": 32, "conv_dim": [8] * 7, "num_conv_pos_embeddings": 8}
SIZES |= {"num_conv_pos_embedding_groups": 2, "vocab_size": len(LABELS) + 2, "pad_token_id": 29}
STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
KINDS = {"Wav2Vec2ForCTC": {}, "HubertForCTC": STABLE, "WavLMForCTC": STABLE, "Wav2Vec2Model": {}}
NOISE = np.random.default_rng(0).normal(0, 0.1, 16000 * 70).astype(np.float32)
ARPA = "\\data\\\nngram 1=4\n\n\\1-grams:\n-99 <s>\n-.5 </s>\n-.5 hello\n-.5 world\n\n\\end\\\n"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A folder with a network of each kind, an LM, and transcribed `data`."""
    required(find_spec("transformers"), "the extra pretrained")
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("ctc")
    vocabulary = write(folder / "vocab.json", json.dumps({x: n for n, x in enumerate(LABELS)}))
    tokeniser = transformers.Wav2Vec2CTCTokenizer(vocabulary, unk_token="[UNK]", pad_token="[PAD]")
    for name, options in KINDS.items():
        torch.manual_seed(0)
        build = getattr(transformers, name)
        network = build(build.config_class(**SIZES, **options))
        if name.endswith("CTC"):
            network.lm_head.weight.data *= 100
        network.save_pretrained(folder / name)
        tokeniser.save_pretrained(folder / name)
    write(folder / "lm.arpa", ARPA)
    for name, text in {"one": "Hello, wide world!", "two": "It's [noise] 42 naïve words"}.items():
        write(folder / "data" / f"{name}.txt", text)
        soundfile.write(folder / "data" / f"{name}.wav", NOISE[len(text) : 24000], 16000)
    return folder


def run(*arguments):
    assert main([*map(str, arguments), "--jobs", "1"]) == 0


@pytest.mark.parametrize("kind", list(KINDS)[:3])
def test_without_an_lm_the_text_is_that_of_transformers(tiny, kind, tmp_path):
    import torch
    import transformers

    sonorant.import_ctc(tiny / kind, tmp_path)
    samples = NOISE[:16000]
    inputs = torch.tensor((samples - samples.mean()) / samples.std())[None]
    logits = getattr(transformers, kind).from_pretrained(tiny / kind)(inputs).logits
    tokeniser = transformers.Wav2Vec2CTCTokenizer.from_pretrained(tiny / kind)
    best = [n if n < LABELS.index("[UNK]") else 29 for n in logits[0].argmax(-1).tolist()]
    expected = tokeniser.decode(best, clean_up_tokenization_spaces=False)
    assert len(expected) > 5
    assert sonorant.Model.load(tmp_path).transcribe(samples, 16000).words == (*expected.split(),)


def test_an_imported_model_decodes_and_aligns_with_their_outputs(tiny, tmp_path, capsys):
    model, data, out = tmp_path / "model", tiny / "data", tmp_path / "out"
    lm = ["--lm", tiny / "lm.arpa"]
    run("import-ctc", tiny / "Wav2Vec2ForCTC", *lm, "--dev", data, "--out", model)
    assert "Held-out WER" in capsys.readouterr().out
    run(
        "decode",
        model,
        data,
        "--nbest",
        3,
        "--phones",
        "--textgrid",
        "--export",
        "srt",
        "--out",
        out,
    )
    assert {"text", "ctm", "phones", "one.TextGrid", "one.srt"} <= {f.name for f in out.iterdir()}
    assert len((out / "nbest").read_text().splitlines()) == 6
    words = write(tmp_path / "words.txt", "Okafor\n")
    run("decode", model, data, "--add-words", words, "--set", "boost=new york", "--out", out)
    run("decode", model, data, *lm, "--out", out)
    aligned = sonorant.align(model, data, tmp_path / "aligned", export=["elan", "htk"], jobs=1)
    assert aligned.transcripts["one"].words == ("Hello", "wide", "world")
    assert aligned.transcripts["two"].words == ("It's", "[noise]", "42", "naïve", "words")
    for transcript in aligned.transcripts.values():
        edges = transcript.word_times.ravel()
        assert (np.diff(edges) >= 0).all() and (edges[1::2] > edges[::2]).all() and edges[-1] <= 1.5
    assert (tmp_path / "aligned" / "two.TextGrid").exists()


def test_a_long_recording_is_decoded_and_aligned(tiny, tmp_path):
    model = sonorant.import_ctc(tiny / "Wav2Vec2ForCTC", tmp_path / "model")
    spoken = model.transcribe(NOISE, 16000)
    write(tmp_path / "data" / "long.txt", spoken.text)
    soundfile.write(tmp_path / "data" / "long.wav", NOISE, 16000, "FLOAT")
    decoded = sonorant.decode(model, tmp_path / "data", tmp_path / "out", jobs=1)
    assert decoded.transcripts["long"].word_times[-1, 1] > 69
    aligned = sonorant.align(model, tmp_path / "data", tmp_path / "aligned", jobs=1)
    assert not aligned.flagged
    assert aligned.transcripts["long"].word_times[-1, 1] > 69


def test_a_network_without_a_head_or_labels_is_refused(tiny, tmp_path, capsys):
    out = ["--out", tmp_path / "model"]
    assert "no CTC head" in refusal(capsys, "import-ctc", tiny / "Wav2Vec2Model", *out)
    folder = shutil.copytree(tiny / "Wav2Vec2ForCTC", tmp_path / "network")
    write(folder / "vocab.json", "[")
    assert "cannot be read" in refusal(capsys, "import-ctc", folder, *out)
    (folder / "vocab.json").unlink()
    assert "no vocab.json" in refusal(capsys, "import-ctc", folder, *out)
