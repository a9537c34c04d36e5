"""Moves the boundaries of alignments to acoustic landmarks, and learns from corrections."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("refiner", "landmarks", "sonorant_refiner.landmarks:Landmarks")
    register("stored", "landmark-refiner", "sonorant_refiner.landmarks:LandmarkRefiner")
    register("command", "refine", "sonorant_refiner.pieces:refined")
    register("command", "refiner-examples", "sonorant_refiner.pieces:learning_examples")
    register("command", "learn-corrections", "sonorant_refiner.learning:learn_corrections")
