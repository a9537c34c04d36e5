"""Time-delay neural networks, trained in torch with lattice-free MMI, and run with numpy alone.

`trainer.py` has the options and the schedule, `network.py` the forward pass, and `mmi.py` the
sequence criterion.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("acoustic-model", "tdnn", "sonorant_neural.trainer:TdnnTrainer")
    register("stored", "tdnn-hmm", "sonorant_neural.model:TdnnHmm")
    register("stored", "tdnn", "sonorant_neural.network:Tdnn")
    register("stored", "tdnn-block", "sonorant_neural.network:Block")
    register("stored", "tdnn-layer", "sonorant_neural.network:Layer")
    register("stored", "disturbance", "sonorant_neural.chunks:Disturbance")
