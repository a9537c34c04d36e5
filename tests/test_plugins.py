"""The conformance checks, the scaffold, and the ways of swapping parts."""

import json
import sys
import time
from dataclasses import dataclass, replace

import numpy as np
import pytest
import skops.io
import soundfile
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import FunctionTransformer

import sonorant
from sonorant import Recording, SonorantError, registry
from sonorant.cli import main
from sonorant.formats.folder import read_data
from sonorant.options import option
from sonorant.testing import ConformanceError, check, tone_corpus
from sonorant_authoring.templates import classifier, features, language_model, transform
from sonorant_sklearn.storage import estimator_from_bytes
from support import DEMO, ROOT, SONORANT, call, refusal, write

BUNDLED = [(kind, name) for kind in registry.KINDS for name in registry.installed().names(kind)]
BUNDLED.remove(("features", "pretrained"))  # it needs an extra, and has its own tests
SMALL = {
    ("system", "best"): {"network.layers": 32, "network.most_steps": 200},
    ("system", "neural"): {"network.width": 32, "network.least_steps": 36, "speeds": ""},
    ("acoustic-model", "tdnn"): {"width": 32, "blocks": 1, "least_steps": 36},
    ("acoustic-model", "network"): {"layers": 32, "most_steps": 50},
    ("recipe", "alphadigits"): {"systems": "mono"},
    ("recipe", "mocha"): {"systems": "ridge", "simulation.takes": 8},
    ("corpus", "simulated"): {"takes": 6},
    ("inversion", "best"): {"folds": 2},
}


@pytest.fixture(autouse=True)
def fresh_registry():
    yield
    registry.installed.cache_clear()
    registry.code_version.cache_clear()


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    tone_corpus(folder := tmp_path_factory.mktemp("tones"))
    return folder


@pytest.mark.parametrize(("kind", "name"), BUNDLED)
def test_every_bundled_plugin_conforms(kind, name, tones, tmp_path):
    if name in ("neural", "tdnn"):
        pytest.importorskip("torch")
    corpora = {"alphadigits": DEMO, "custom": tones, "simulated": tmp_path}
    check(kind, name, SMALL.get((kind, name)), corpora.get(name) if kind == "corpus" else None)


@pytest.mark.parametrize("kind", registry.KINDS)
def test_each_new_plugin_conforms(kind, tones, tmp_path):
    package = f"sonorant_my_{kind.replace('-', '_')}"
    sonorant.load_plugin(sonorant.new_plugin(kind, f"my-{kind}", tmp_path) / package)
    check(kind, f"my-{kind}", corpus=tones if kind == "corpus" else None)


def test_a_new_packages_own_test_passes(tmp_path, capsys):
    call(*SONORANT, "new-plugin", "classifier", "mine", cwd=tmp_path)
    assert "1 passed" in call(sys.executable, "-m", "pytest", cwd=tmp_path / "sonorant-mine")
    flags = "mine", "--out", tmp_path / "sonorant-mine"
    assert "exists" in refusal(capsys, "new-plugin", "features", *flags)
    assert "taken" in refusal(capsys, "new-plugin", "features", "mfcc")
    assert "cannot name" in refusal(capsys, "new-plugin", "features", "../x")


def broken(base, method, spoil):
    """Return a plugin whose results pass through `spoil`, with its arguments."""

    def spoilt(self, *arguments):
        return spoil(getattr(base, method)(self, *arguments), *arguments)

    return dataclass(frozen=True)(type("Broken", (base,), {method: spoilt}))()


def in_place(result, batch):
    batch.frames[:] += 1
    return result


def through_one_buffer(result, samples, rate, shared={}):  # noqa: B006
    shared["result"] = result
    time.sleep(0.002)
    return shared["result"]


@dataclass
class Unfrozen:
    share: float = option(1.0, "of the median")


@pytest.mark.parametrize(
    ("kind", "spoil", "remedy"),
    [
        ("features", lambda f, *_: replace(f, frames=f.frames.astype(float)), "to float32"),
        ("features", lambda f, *_: f.frames, "Return Features"),
        ("features", lambda f, *_: replace(f, shift=10.0), "Use seconds"),
        ("features", lambda f, *_: replace(f, frames=f.frames - f.frames.max()), "on no samples"),
        (
            "features",
            lambda f, *_: replace(f, frames=f.frames + np.float32(time.time() % 1)),
            "Seed",
        ),
        ("features", through_one_buffer, "several threads"),
        ("transform", lambda b, _: b.with_frames(b.frames[1:]), "Return the shape"),
        ("transform", lambda b, _: b.with_frames(b.frames / b.frames.std(0)), "one frame has NaN"),
        ("transform", in_place, "Work on a copy"),
        ("classifier", lambda trained, *_: trained, r"register\('stored'"),
        ("language-model", lambda lm, *_: lm.with_words("xyz"), "add up to"),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_broken_plugin_is_told_what_to_change(kind, spoil, remedy):
    module, method = {
        "features": (features, "extract"),
        "transform": (transform, "apply"),
        "classifier": (classifier, "fit"),
        "language-model": (language_model, "train"),
    }[kind]
    with pytest.raises(ConformanceError, match=remedy):
        check(kind, broken(module.Example, method, spoil))


def test_options_must_be_frozen_and_methods_there():
    with pytest.raises(ConformanceError, match="frozen=True"):
        check("transform", Unfrozen())
    with pytest.raises(ConformanceError, match="Add the method"):
        check("features", transform.Example())


def test_one_file_serves_without_a_package_and_its_model_names_it(tones, tmp_path, capsys):
    source = (ROOT / "plugins/sonorant_authoring/templates/transform.py").read_text()
    hook = "import sonorant\n@sonorant.hookimpl\ndef register_plugins(register):\n"
    file = write(
        tmp_path / "my median.py", f"{source}{hook}  register('transform', 'median', Example)"
    )
    flags = "--set", "normalise=median", "--system", "mono", "--out", tmp_path / "model"
    call(*SONORANT, "train", tones / "train", "--plugin", file, *flags)
    decode = "decode", tmp_path / "model", tones / "test", "--out", tmp_path / "out"
    call(*SONORANT, *decode, "--plugin", file)
    assert "--plugin my median.py" in refusal(capsys, *decode)
    assert "register_plugins" in refusal(capsys, "plugins", "--plugin", write(file, source))
    clash = write(tmp_path / "clash.py", f"{source}{hook}  register('transform', 'cmvn', Example)")
    assert "taken by sonorant" in refusal(capsys, "plugins", "--plugin", clash)


def test_a_custom_run_from_toml_is_compared_with_another(tones, tmp_path, capsys):
    text = """\ufeffsystems = ["mono", "tri+svm"]\r
        features = { name = "plp", cepstra = 9 }\r
        [classifier]\r
        name = "sklearn"\r
        estimator = "KNeighborsClassifier(3)"\r\n"""
    data = ["run", "custom", "--train", str(tones / "train"), "--test", str(tones / "test")]
    first, second = (str(tmp_path / name) for name in "ab")
    assert main([*data, "--config", str(write(tmp_path / "c.toml", text)), "--out", first]) == 0
    assert (
        main([*data, "--set", "systems=mono", "--set", "features.high_hz=300", "--out", second])
        == 0
    )
    record = json.loads((tmp_path / "a/results.json").read_text())
    assert record["options"]["tri+svm"]["features.cepstra"] == 9 and record["versions"]["source"]
    found = sonorant.compare([first, second])
    assert ["features", "plp", "mfcc"] in found.differences.rows
    assert found.errors.rows[-1][-1] == "significantly worse"
    assert sonorant.compare([first, first]).errors.rows[-1][-1] == "not significant"
    assert "not the result" in refusal(capsys, "compare", first, tmp_path)
    assert "line 1" in refusal(
        capsys, *data, "--out", first, "--config", write(tmp_path / "c", "a = b")
    )


@pytest.mark.parametrize(
    ("kind", "estimator"),
    [
        ("classifier", RandomForestClassifier(20)),
        ("classifier", "sklearn.svm.LinearSVC"),
        ("classifier", "HistGradientBoostingClassifier(max_iter=10)"),
        ("classifier", "Pipeline([('a', PCA(3)), ('b', GaussianNB())])"),
        ("regressor", "SVR(C=2, epsilon=0.01)"),
        ("regressor", "KNeighborsRegressor"),
        ("regressor", "MLPRegressor(solver='lbfgs', max_iter=2000, tol=0.01)"),
    ],
)
def test_any_estimator_conforms(kind, estimator):
    check(kind, "sklearn", {"estimator": estimator})


def test_estimators_never_run_as_code(tmp_path):
    for text in (f"os.mkdir('{tmp_path}/ran')", f"SVC(C=open('{tmp_path}/ran', 'w'))"):
        with pytest.raises(ConformanceError, match="has no estimator"):
            check("classifier", "sklearn", {"estimator": text})
    assert not (tmp_path / "ran").exists()
    with pytest.raises(SonorantError, match="not safe"):
        estimator_from_bytes(np.frombuffer(skops.io.dumps(FunctionTransformer(print)), np.uint8))


def test_arrays_give_what_their_files_do(tones, tmp_path):
    def arrays(part):
        spoken = read_data(tones / part, transcripts=True)
        return {
            u.id: Recording(*soundfile.read(u.audio), " ".join(u.words), u.speaker) for u in spoken
        }

    model = sonorant.train(arrays("train"), tmp_path / "a", system="mono")
    sonorant.train(tones / "train", tmp_path / "b", system="mono")
    assert (tmp_path / "a/model.json").read_bytes() == (tmp_path / "b/model.json").read_bytes()
    assert (
        sonorant.decode(model, arrays("test"), tmp_path / "c").transcripts.keys()
        == arrays("test").keys()
    )
    samples, rate, text, _ = arrays("test")["f-0"]
    assert model.align_text(samples, rate, text).word_times[0, 0] == pytest.approx(0.09, abs=0.025)
    sonorant.features(tones / "test", tmp_path / "d")
    frames = sonorant.read_archive(tmp_path / "d/feats.scp")["f-0"]
    np.testing.assert_array_equal(sonorant.extract(samples, rate).frames, frames)
