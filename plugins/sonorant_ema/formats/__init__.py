"""The file formats of articulograph (EMA) tracks."""
