"""The tables of Ganapathiraju's dissertation (2002), as studies that a recipe can add."""

from sonorant.options import Settings

# The dissertation's classifiers see true segments only, and nothing beyond their edges.
METHOD: Settings = {
    "rivals": 0,
    "segments": "regions",
    "segments.context": 0,
    "classifier.gamma": 0.7,
}
SOURCE = "dissertation, on OGI Alphadigits"
