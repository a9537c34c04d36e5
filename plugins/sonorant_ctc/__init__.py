"""Decoding and forced alignment of the outputs of CTC networks (Graves and others, 2006).

`decoder.py` is the place to start reading. It joins these parts.

- `alphabet.py` says what the labels spell, and `language.py` what each word costs.
- `word_graph.py` makes a small graph of the vocabulary, from the parts in `token_graph.py`. The
  toolkit's one beam search finds a lattice of alignments in it, from the scores of `frames.py`.
- `word_lattice.py` reads the words that those alignments spell. `ngrams.py` scores them with the
  whole language model, and `transcripts.py` gives them times and confidences.

`aligner.py` does forced alignment, in a `transcript_graph.py`. `recogniser.py`, `tuning.py` and
`importing.py` make a model of all this.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "ctc-decoder", "sonorant_ctc.decoder:CtcDecoder")
    register("command", "import-ctc", "sonorant_ctc.importing:import_ctc")
    register("stored", "ctc-recogniser", "sonorant_ctc.recogniser:CtcRecogniser")
    register("stored", "ctc-options", "sonorant_ctc.options:CtcOptions")
