"""hmmlearn has no wheel for the newest Python, so everything else must work without it."""

import sys

import pytest

from sonorant import SonorantError, registry
from sonorant.interfaces.availability import missing_package
from support import call


def test_every_system_can_be_made_and_only_the_baseline_lacks_a_package():
    code = """if True:
        import sys
        sys.modules["hmmlearn"] = None
        from sonorant import registry
        from sonorant.interfaces.availability import missing_package
        for name in registry.installed().names("system"):
            if "hmmlearn" in (missing_package(registry.create("system", name)) or ""):
                print(name)
    """
    assert call(sys.executable, "-c", code).split() == ["hmmlearn"]


def test_the_trainer_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn", None)
    trainer = registry.create("acoustic-model", "hmmlearn")
    assert "pip install hmmlearn" in missing_package(trainer)
    with pytest.raises(SonorantError, match="pip install hmmlearn"):
        trainer.train(None)
