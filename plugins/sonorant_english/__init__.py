"""The bundled English model, which `recipes/english.py` trains. Its card is docs/english.md.

NOTICE.txt has the credits and licences of what it learnt from.
"""

from pathlib import Path

from sonorant import Register, hookimpl

FOLDER = Path(__file__).parent / "model"


@hookimpl
def register_plugins(register: Register) -> None:
    register("model", "english", "sonorant_english:FOLDER")
