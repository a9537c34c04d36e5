"""The saved model of acoustic-to-articulatory inversion."""
