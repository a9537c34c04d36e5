"""N-gram language models, graph building, beam search, alignment, lattices and N-best lists."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("decoder", "beam", "sonorant_decoder.decoder:BeamDecoder")
    register("pruner", "entropy", "sonorant_decoder.pruning:EntropyPruner")
    register("language-model", "kneser-ney", "sonorant_decoder.kneser_ney:KneserNey")
