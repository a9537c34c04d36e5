"""The tables and figures of Ganapathiraju's dissertation (2002), as studies for a recipe to add.

They measure the systems that `alphadigits.py` spells out, on any corpus.
"""

FIRST, OWN, COMBINED = "dissertation-first", "dissertation-own", "dissertation"
SOURCE = "dissertation, on OGI Alphadigits"
