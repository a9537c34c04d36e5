"""How a model's arrays are packed, and how a model is found by its name."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as strategies

from sonorant import SonorantError, registry
from sonorant.runtime.saving import load_model, model_folder, save_model
from support import write

TYPES = strategies.integer_dtypes() | strategies.floating_dtypes() | strategies.boolean_dtypes()


@given(array=strategies.arrays(TYPES, strategies.array_shapes(min_dims=0, min_side=0)))
def test_arrays_come_back_bit_for_bit(array, tmp_path):
    save_model(tmp_path, (array, array))
    first, second = load_model(tmp_path, tuple)
    assert (first.dtype, first.shape) == (array.dtype, array.shape)
    assert first.tobytes() == second.tobytes() == array.tobytes()
    assert not np.shares_memory(first, second)


def test_equal_arrays_are_written_once_and_narrowly(tmp_path):
    whole = np.arange(100_000) % 2000
    save_model(tmp_path, (whole, whole.copy(), whole.astype(np.float32)))
    (file,) = tmp_path.glob("*.npz")
    assert file.stat().st_size == pytest.approx(2 * 2 * len(whole), rel=0.01)


def test_a_folder_comes_before_the_bundled_model_if_it_has_a_model(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    bundled = registry.installed().find("model", "english").load()
    assert model_folder("english") == bundled
    assert model_folder("./english") != bundled
    write(tmp_path / "english/interview.txt", "a folder of recordings")
    assert model_folder("english") == bundled
    assert "holds no model" in caplog.text
    (tmp_path / "english/training-cache").mkdir()
    with pytest.raises(SonorantError, match="not a finished model"):
        load_model("english", tuple)
    save_model(tmp_path / "english", ("mine",))
    assert load_model("english", tuple) == ("mine",)
