"""File formats, one module each: the only code that knows bytes."""
