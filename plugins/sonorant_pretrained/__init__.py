"""Features from the hidden layers of a self-supervised speech model."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("features", "pretrained", "sonorant_pretrained.features:Pretrained")
    register("stored", "projected-layers", "sonorant_pretrained.features:Projected")
    register("stored", "pretrained-weights", "sonorant_pretrained.weights:Weights")
