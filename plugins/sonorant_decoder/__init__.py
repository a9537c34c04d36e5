"""N-gram language models, graph building, beam search, alignment, lattices and N-best lists.

`decoder.py` is the plugin, and the place to start reading. It joins these parts.

- The graph: `grammar.py` makes G, `lexicon.py` composes it with L, `context.py` adds C and H, and
  `hclg.py` determinises and minimises the result. `new_words.py` adds a branch for unlisted words.
- The search: `search.py` starts, advances and finishes. It reads scores from a `decodable.py`, runs
  the loop over frames in `token_passing.py`, and records a `raw_lattice.py`.
- The results: `traceback.py` gives lattices and alignments, and `nbest.py` gives N-best lists.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("decoder", "beam", "sonorant_decoder.decoder:BeamDecoder")
    register("pruner", "entropy", "sonorant_decoder.pruning:EntropyPruner")
    register("language-model", "kneser-ney", "sonorant_decoder.kneser_ney:KneserNey")
