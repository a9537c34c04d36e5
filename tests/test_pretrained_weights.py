"""Which files of a folder or of the hub's cache make a pretrained model, on tiny random ones."""

import hashlib
import shutil
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from conftest import required
from sonorant import SonorantError
from sonorant.formats import storage
from sonorant_pretrained import encoder, hub
from sonorant_pretrained.features import Pretrained
from sonorant_pretrained.weights import Weights, weights_of
from support import write
from test_pretrained import NOISE, SIZES, STABLE, plain_states

NAME, MAIN, CONVERTED = "some/model", "a" * 40, "b" * 40
RAW = '{"feature_extractor_type": "Wav2Vec2FeatureExtractor", "do_normalize": false}'
SAMPLES = NOISE[:4000] + 2000


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """A folder with only a configuration and tensors."""
    required(find_spec("transformers"), "the extra pretrained")
    import torch
    import transformers

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("network")
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**SIZES, **STABLE)).save_pretrained(
        folder
    )
    return folder


@pytest.fixture
def cache(network, tmp_path, monkeypatch):
    """Return a function that puts a revision in an empty hub cache. The hub is offline."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub/models--some--model"

    def add(reference, commit, tensors=True):
        folder = shutil.copytree(network, repository / "snapshots" / commit)
        if not tensors:
            (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
        write(repository / "refs" / reference, commit)
        return folder

    return add


def layer_1(weights):
    """Load the weights as a new process would, from a saved model."""
    encoder._network.cache_clear()
    encoder._output_cache.cache_clear()
    loaded = storage.decode(storage.encode(weights, []), {})
    return encoder.hidden_layers(loaded, [1], [(SAMPLES, 16000)])[0].frames


def format_1_weights(folder, *names):
    hashes = b"".join(hashlib.sha256((folder / name).read_bytes()).digest() for name in names)
    return Weights(NAME, MAIN, hashlib.sha256(hashes).hexdigest())


@pytest.mark.parametrize("stale_file", [False, True])
def test_a_processor_saved_by_transformers_5_is_heeded(stale_file, network, tmp_path):
    import transformers

    folder = shutil.copytree(network, tmp_path / "model")
    tokenizer = transformers.Wav2Vec2CTCTokenizer(str(write(tmp_path / "v.json", '{"<pad>": 0}')))
    extractor = transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(folder)
    assert not (folder / "preprocessor_config.json").exists()
    if stale_file:
        transformers.Wav2Vec2FeatureExtractor(do_normalize=True).save_pretrained(folder)
    plugin = Pretrained(str(folder), layers=(1,), shift_ms=20, bfloat16=False)
    frames = plugin.extract(SAMPLES, 16000).frames
    np.testing.assert_allclose(frames, plain_states(folder, SAMPLES)[1], atol=1e-4)
    assert abs(frames - layer_1(weights_of(str(network), None))).max() > 0.01


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("preprocessor_config.json", RAW),
        ("processor_config.json", f'{{"feature_extractor": {RAW}}}'),
        ("model.fp16.safetensors", "another variant"),
    ],
)
def test_a_cache_that_gains_a_file_changes_no_digest_and_no_saved_model(name, text, cache):
    folder = cache("main", MAIN)
    weights = weights_of(NAME, None)
    old_weights = format_1_weights(folder, "config.json", "model.safetensors")
    before = layer_1(weights)
    write(folder / name, text)
    assert weights_of(NAME, None).digest == weights.digest
    np.testing.assert_array_equal(layer_1(weights), before)
    np.testing.assert_array_equal(layer_1(old_weights), before)


def test_weights_that_an_earlier_release_saved_are_not_rounded(network):
    saved = storage.encode(weights_of(str(network), None, may_round=True), [])
    del saved["fields"]["may_round"]
    expected = layer_1(weights_of(str(network), None, may_round=False))
    np.testing.assert_array_equal(layer_1(storage.decode(saved, {})), expected)


def test_a_format_1_digest_with_a_preprocessor_still_holds(cache):
    folder = cache("main", MAIN)
    write(folder / "preprocessor_config.json", RAW)
    old = format_1_weights(folder, "config.json", "preprocessor_config.json", "model.safetensors")
    np.testing.assert_allclose(layer_1(old), plain_states(folder, SAMPLES)[1], atol=1e-4)
    write(folder / "preprocessor_config.json", "{}")
    with pytest.raises(SonorantError, match="other weights"):
        layer_1(old)


def test_audio_settings_that_the_cache_lacks_are_fetched_for_the_same_commit(cache, monkeypatch):
    folder = cache("main", MAIN)

    def download(name, revision, allow_patterns):
        assert revision == MAIN and "preprocessor_config.json" in allow_patterns
        return write(folder / "preprocessor_config.json", RAW).parent

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    assert weights_of(NAME, None).audio == (16000, False)


def test_a_model_with_only_a_pickle_uses_the_hubs_own_conversion(cache, monkeypatch):
    def request(author, reference):
        return SimpleNamespace(author=author, title=hub._CONVERSION[1], git_reference=reference)

    cache("main", MAIN, tensors=False)
    cache("refs/pr/1", "c" * 40)
    cache("refs/pr/2", CONVERTED)
    requests = [request("other", "refs/pr/1"), request("SFconvertbot", "refs/pr/2")]
    monkeypatch.setattr("huggingface_hub.get_repo_discussions", lambda *_, **__: requests)
    assert weights_of(NAME, None).revision == CONVERTED
    requests.pop()
    with pytest.raises(SonorantError, match="safetensors"):
        weights_of(NAME, None)


@pytest.mark.parametrize("main_is_cached", [True, False])
def test_a_cached_conversion_is_used_offline(main_is_cached, cache):
    if main_is_cached:
        cache("main", MAIN, tensors=False)
    cache("refs/pr/2", CONVERTED)
    weights = weights_of(NAME, None)
    assert weights.revision == CONVERTED and layer_1(weights).shape == (12, 32)
    cache("refs/pr/3", "c" * 40)
    with pytest.raises(SonorantError, match=r"features\.revision"):
        weights_of(NAME, None)
