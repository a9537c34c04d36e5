"""Combines the scores of N-best lists, and tunes their weights."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("combiner", "linear", "sonorant_combine.linear:Linear")
    register("combiner", "factor", "sonorant_combine.factor:NormalisationFactor")
    register("stored", "summed-weights", "sonorant_combine.factor:SummedWeights")
