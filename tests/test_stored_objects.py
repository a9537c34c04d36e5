"""Torch modules and scikit-learn estimators inside what a plugin trains."""

import json
import sys
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import pytest
import skops.io
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from conftest import required
from sonorant import SonorantError, registry
from sonorant.formats import storage
from sonorant.formats.migration import upgraded_from_format_1
from sonorant.runtime.workspace import Workspace
from sonorant_svm import SVC

X = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
CLASSES = (X[:, 0] > 0).astype(int)


@pytest.fixture(scope="module")
def torch():
    required(find_spec("torch"), "the extra pretrained")
    import torch

    return torch


@pytest.fixture
def reloaded(tmp_path):
    def reload(value):
        storage.write_value(tmp_path / "value.npz", value)
        return storage.read_value(tmp_path / "value.npz")

    return reload


@pytest.fixture
def stored(monkeypatch):
    """Register a class of this module for the length of one test."""

    def register(cls):
        cls.__qualname__ = cls.__name__
        monkeypatch.setattr(sys.modules[__name__], cls.__name__, cls, raising=False)
        entry = registry.Entry("stored", cls.__name__, f"{__name__}:{cls.__name__}", "tests")
        monkeypatch.setitem(registry.installed().entries, ("stored", cls.__name__), entry)
        return cls

    return register


@pytest.mark.parametrize(
    "make",
    [
        lambda: RandomForestClassifier(3, random_state=0),
        lambda: make_pipeline(StandardScaler(), Ridge()),
        lambda: SVC(n_jobs=1),
        lambda: KNeighborsClassifier(algorithm="kd_tree"),
        lambda: GradientBoostingClassifier(n_estimators=2, random_state=0),
        lambda: HistGradientBoostingClassifier(max_iter=2, random_state=0),
    ],
)
def test_an_estimator_is_saved_and_has_one_digest(make, reloaded):
    estimator = make().fit(X, CLASSES)
    copy = reloaded(estimator)
    assert storage.digest(estimator) == storage.digest(make().fit(X, CLASSES))
    assert storage.digest(estimator) == storage.digest(copy)
    assert storage.digest(estimator) != storage.digest(make().fit(X, 1 - CLASSES))
    np.testing.assert_array_equal(copy.predict(X), estimator.predict(X))


def test_the_stage_cache_knows_an_estimator_again(tmp_path):
    with Workspace(tmp_path, jobs=1) as workspace:
        first = workspace.cached([Ridge().fit(X, CLASSES)], lambda: Ridge().fit(X, X))
        again = workspace.cached([Ridge().fit(X, CLASSES)], lambda: pytest.fail("not cached"))
    np.testing.assert_array_equal(first.coef_, again.coef_)


def test_estimators_of_format_1_load():
    ridge = Ridge().fit(X, X[:, :2])
    forest = RandomForestClassifier(3).fit(X, CLASSES)

    def loaded(name, estimator, **fields):
        data = {"type": ["stored", name, "sonorant"], "fields": {"contents": {"array": 0}} | fields}
        arrays = {"arr_0": np.frombuffer(skops.io.dumps(estimator), np.uint8)}
        return storage.decode(upgraded_from_format_1(data), arrays)

    assert (loaded("sklearn-channels", ridge).predict(X).means == ridge.predict(X)).all()
    scores = loaded("sklearn-classes", forest, count=2).scores(X)
    assert (scores.argmax(axis=1) == forest.predict(X)).all()


def test_what_needs_code_or_a_pickle_is_neither_saved_nor_loaded(reloaded):
    with pytest.raises(SonorantError, match="not safe"):
        storage.encode(FunctionTransformer(print), [])
    arrays = {"arr_0": np.frombuffer(skops.io.dumps(FunctionTransformer(print)), np.uint8)}
    with pytest.raises(SonorantError, match="not safe"):
        storage.decode({"estimator": {"array": 0}}, arrays)
    with pytest.raises(TypeError, match="cannot be stored"):
        storage.encode(np.array([{}]), [])


def test_a_module_is_saved_with_its_arguments_state_and_mode(torch, stored, reloaded):
    @stored
    class Recurrent(torch.nn.Module):
        def __init__(self, sizes, *, gain=1.0):
            super().__init__()
            self.sizes, self.gain = sizes, gain
            self.norm, self.lstm = torch.nn.BatchNorm1d(sizes[0]), torch.nn.LSTM(*sizes)

        def forward(self, frames):
            return self.gain * self.lstm(self.norm(frames))[0]

    @stored
    @dataclass(frozen=True)
    class Holder:
        network: torch.nn.Module
        offset: torch.Tensor

    network, frames = Recurrent([4, 3], gain=2.0).double(), torch.tensor(X).double()
    network(frames)  # This moves the running mean away from its initial value.
    holder = Holder(network.eval(), torch.ones(2, dtype=torch.bfloat16))
    random_state = torch.get_rng_state()
    copy = reloaded(holder)
    assert torch.equal(random_state, torch.get_rng_state())
    assert torch.equal(copy.network(frames), network(frames))
    assert copy.offset.dtype == torch.bfloat16
    assert storage.digest(copy) == storage.digest(holder)
    copy.network.norm.running_mean += 1
    assert storage.digest(copy) != storage.digest(holder)


def test_standard_layers_need_no_registration(torch, reloaded):
    nn = torch.nn
    relu = nn.ReLU()
    layers = nn.Conv1d(4, 5, 3, padding=1), relu, nn.BatchNorm1d(5), nn.Dropout(0.3), nn.Flatten()
    network = nn.Sequential(*layers, nn.Linear(300, 7, bias=False), relu, nn.LayerNorm(7)).eval()
    frames = torch.tensor(X.T[None])
    assert torch.equal(reloaded(network)(frames), network(frames))


def test_a_module_that_would_not_load_is_refused_when_saved(torch, stored):
    @stored
    class Forgetful(torch.nn.Module):
        def __init__(self, width):
            super().__init__()

    @stored
    class Overwriting(torch.nn.Module):
        def __init__(self, dropout):
            super().__init__()
            self.dropout = torch.nn.Dropout(dropout)

    class Unregistered(torch.nn.Module):
        pass

    for module, remedy in [
        (Forgetful(3), "self.width = width"),
        (Overwriting(0.1), "keep each argument unchanged"),
        (Unregistered(), "register"),
        (torch.nn.LSTM(2, 3), "class of your own"),
    ]:
        with pytest.raises(SonorantError, match=remedy):
            storage.encode(module, [])


@pytest.mark.parametrize("name", ["Parameter", "functional", ["core", "lexicon", "sonorant"]])
def test_a_file_can_name_only_module_classes(name, torch):
    data = json.loads(json.dumps(storage.encode(torch.nn.ReLU(), []))) | {"module": name}
    with pytest.raises(TypeError):
        storage.decode(data, {})


def test_without_torch_there_is_one_message(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "sonorant_network.torch_storage", raising=False)
    with pytest.raises(SonorantError, match="pip install torch"):
        storage.decode({"module": "ReLU", "parts": {"map": {}}}, {})
