"""Small neural networks, trained on the processor with numpy."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("acoustic-model", "network", "sonorant_network.acoustic:NetworkTrainer")
    register("stored", "perceptron", "sonorant_network.perceptron:Perceptron")
    register("stored", "network-hmm", "sonorant_network.acoustic:NetworkHmm")
