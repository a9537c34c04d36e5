"""What can be done with any decoder's lattices: pruning, posteriors, oracles and rescoring."""
