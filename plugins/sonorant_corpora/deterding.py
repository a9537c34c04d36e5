"""David Deterding's vowels: ten log area ratios for each of eleven vowels in h*d."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sonorant.data import Array
from sonorant.errors import SonorantError
from sonorant.formats.files import read_lines
from sonorant.formats.folder import files_under
from sonorant_corpora.vectors import LabelledVectors, VectorCorpus

_WORDS = ("heed", "hid", "head", "had", "hard", "hud", "hod", "hoard", "hood", "who'd", "heard")
_ROWS_PER_SPEAKER = 66


@dataclass(frozen=True)
class Deterding:
    """UCI's `vowel-context.data`, or `Vowel.txt` from The Elements of Statistical Learning."""

    def read(self, folder: Path) -> VectorCorpus:
        files = {f.name.lower(): f for f in ([folder] if folder.is_file() else files_under(folder))}
        if path := files.get("vowel-context.data"):
            rows = _numbers(path, 14, 0)
            test = rows[:, 0] == 1
            speakers = rows[:, 1]
            vectors = rows[:, 3:13]
            classes = rows[:, 13]
        elif path := files.get("vowel.txt"):
            rows = _numbers(path, 13, 1)
            test = rows[:, 12] == 0
            vectors = rows[:, 2:12]
            classes = rows[:, 1] - 1
            speakers = np.arange(len(rows)) // _ROWS_PER_SPEAKER
        else:
            raise SonorantError(f"{folder} has neither vowel-context.data nor Vowel.txt. Add one.")
        if not np.isin(classes, range(len(_WORDS))).all():
            raise SonorantError(f"{path} has a class that is none of the vowels. Copy it again.")
        if not test.any() or len(np.unique(speakers[~test])) < 2:
            raise SonorantError(f"{path} lacks its training or test speakers. Copy it again.")
        data = LabelledVectors(vectors.astype("f4"), classes.astype(int), speakers.astype(int))
        return VectorCorpus("Deterding vowels", data.select(~test), data.select(test))


def _numbers(path: Path, width: int, header_lines: int) -> Array:
    rows = []
    for number, line in list(read_lines(path))[header_lines:]:
        try:
            rows.append(np.asarray_chkfinite(line.replace(",", " ").split(), float).reshape(width))
        except ValueError as error:
            raise SonorantError(f"{path}, line {number}: expected {width} numbers.") from error
    return np.array(rows).reshape(-1, width)
