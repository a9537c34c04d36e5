"""Exchanges GMM models with Kaldi."""
