from pathlib import Path

import sonorant
from sonorant.testing import check

sonorant.load_plugin(Path(__file__).parents[1] / "sonorant_gammatone")  # works without installing


def test_it_keeps_the_contract_of_its_kind():
    check("features", "gammatone")
