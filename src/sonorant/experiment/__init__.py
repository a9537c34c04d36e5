"""Running experiments: threads, cached stages, saved models and recipes."""
