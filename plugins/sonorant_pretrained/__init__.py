"""Features from the hidden layers of a pretrained speech model, and its CTC outputs."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("features", "pretrained", "sonorant_pretrained.features:Pretrained")
    register("command", "ctc-network", "sonorant_pretrained.ctc_outputs:ctc_network")
    register("stored", "ctc-outputs", "sonorant_pretrained.ctc_outputs:CtcOutputs")
    register("stored", "projected-layers", "sonorant_pretrained.features:Projected")
    register("stored", "pretrained-weights", "sonorant_pretrained.weights:Weights")
