"""Pronunciations for what a lexicon lacks: a joint-sequence model, and English read aloud."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("g2p", "joint-sequence", "sonorant_g2p.joint_sequence:JointSequence")
    register("normaliser", "english", "sonorant_g2p.english:English")
    register("command", "learn-speller", "sonorant_g2p.speller:learn_speller")
    register("stored", "graphone-speller", "sonorant_g2p.speller:GraphoneSpeller")
    register("stored", "joint-sequence-g2p", "sonorant_g2p.words:WordG2p")
    register("stored", "graphone-model", "sonorant_g2p.graphones:GraphoneModel")
    register("stored", "ngram-trie", "sonorant_g2p.trie:NGramTrie")
