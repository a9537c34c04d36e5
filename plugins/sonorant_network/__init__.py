"""Small neural networks, trained on the processor with numpy."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "store-torch", "sonorant_network.torch_storage")
    register("acoustic-model", "network", "sonorant_network.acoustic:NetworkTrainer")
    register("stored", "perceptron", "sonorant_network.perceptron:Perceptron")
    register("stored", "network-hmm", "sonorant_network.acoustic:NetworkHmm")
    register("classifier", "mlp", "sonorant_network.classifier:MlpClassifier")
    register("stored", "network-scores", "sonorant_network.classifier:NetworkScores")
    register("regressor", "mlp", "sonorant_network.regressors:Mlp")
    register("regressor", "mdn", "sonorant_network.regressors:Mdn")
    register("stored", "network-regression", "sonorant_network.regressors:NetworkRegression")
