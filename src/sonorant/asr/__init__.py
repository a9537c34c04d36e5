"""Speech recognition: the model, its front end and training data, and experiments with them."""
