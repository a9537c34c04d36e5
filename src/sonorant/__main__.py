"""`python -m sonorant`."""

from sonorant.cli import program

raise SystemExit(program())
