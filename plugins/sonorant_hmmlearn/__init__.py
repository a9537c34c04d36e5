"""The hmmlearn baseline, behind the same interface as any acoustic model."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("acoustic-model", "hmmlearn", "sonorant_hmmlearn.baseline:HmmlearnTrainer")
    register("stored", "hmmlearn-model", "sonorant_hmmlearn.baseline:HmmlearnModel")
