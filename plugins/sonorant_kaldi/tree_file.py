"""Kaldi's decision trees, to and from our own.

Kaldi has one tree for all phones, whose nodes are leaves (CE), questions (SE) or tables (TE). We
have a binary tree for each phone. See "Decision tree internals" in Kaldi's documentation.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sonorant.data import Array
from sonorant.data.hmm import CENTRE, HMM_STATE, LEAF, ContextTree
from sonorant.data.phones import PAUSE, WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.formats.files import write_lines
from sonorant.formats.kaldi.stream import Stream, opened

_PDF_CLASS = -1  # Kaldi's other keys are positions in the window of phones.
Node = Any  # a pdf, None, or (key, the values that say yes, the yes node, the no node)


def read_tree(path: Path, ids: Array, pdf_classes: list[list[int]]) -> ContextTree:
    """`ids` is Kaldi's phone id for each label, and `pdf_classes` is by phone and HMM state."""
    with opened(path, "a Kaldi tree") as stream:
        stream.begin().expect("ContextDependency")
        width, centre = stream.integer(), stream.integer()
        if not 0 <= centre <= 1 or not 1 <= width - centre <= 2:
            raise SonorantError(f"{path} looks at {width} phones. Give monophones or triphones.")
        stream.expect("ToPdf")
        root, builder = _node(stream), _Builder(ids, CENTRE - centre)
        roots = [
            builder.add(
                root,
                set(ids[n * WORD_POSITIONS :][:WORD_POSITIONS].tolist()),
                dict(enumerate(classes)),
            )
            for n, classes in enumerate(pdf_classes)
        ]
        return ContextTree(np.array(roots, np.int32), *builder.arrays())


def _node(stream: Stream) -> Node:
    kind = stream.token()
    if kind in ("CE", "NULL"):
        return stream.integer() if kind == "CE" else None
    key = stream.integer()
    if kind == "SE":
        values = set(stream.integers())
        stream.expect("{")
        yes, no = _node(stream), _node(stream)
        stream.expect("}")
        return key, values, yes, no
    count, node = stream.integer(), None
    stream.expect("(")
    for value in range(count):  # A table becomes a chain of questions about one value each.
        if (child := _node(stream)) is not None:
            node = child if node is None else (key, {value}, child, node)
    stream.expect(")")
    return node


class _Builder:
    """Copies, for each of our phones, the part of Kaldi's one tree that the phone can reach."""

    def __init__(self, ids: Array, shift: int) -> None:
        self._ids = ids
        self._shift = shift
        self._nodes: list[list[int]] = []
        self._questions: dict[bytes, int] = {}

    def add(self, node: Node, centres: set[int], classes: dict[int, int]) -> int:
        """Copy a subtree and return its root, leaving out questions whose answer is known.

        `centres` are the phone ids that can reach it, and `classes` maps the HMM states that can
        reach it to their pdf classes.
        """
        while not isinstance(node, int):
            key, values, yes, no = node
            key = HMM_STATE if key == _PDF_CLASS else range(HMM_STATE)[key + self._shift]
            possible = {HMM_STATE: set(classes.values()), CENTRE: centres}.get(key)
            if possible is None or (possible & values and possible - values):
                return self._add_question(key, node, centres, classes)
            node = yes if possible <= values else no
        if node < 0:
            raise ValueError("a leaf has no pdf")
        self._nodes.append([LEAF, node, 0, 0])
        return len(self._nodes) - 1

    def _add_question(
        self, key: int, node: Node, centres: set[int], classes: dict[int, int]
    ) -> int:
        _, values, yes, no = node
        subjects = (
            [classes.get(n, -1) for n in range(len(self._ids))] if key == HMM_STATE else self._ids
        )
        answers = np.isin(subjects, list(values)).tobytes()
        children = [
            self.add(
                child,
                {n for n in centres if key != CENTRE or (n in values) == answer},
                {n: c for n, c in classes.items() if key != HMM_STATE or (c in values) == answer},
            )
            for child, answer in ((no, False), (yes, True))
        ]
        self._nodes.append(
            [key, self._questions.setdefault(answers, len(self._questions)), *children]
        )
        return len(self._nodes) - 1

    def arrays(self) -> tuple[Array, Array]:
        questions = np.frombuffer(b"".join(self._questions), bool).reshape(-1, len(self._ids))
        return np.array(self._nodes, np.int32), questions.copy()


def write_tree(path: Path, tree: ContextTree, ids: Array) -> None:
    """`ids` is Kaldi's phone id for each of our labels, or 0 for one that is never used."""

    def among(chosen: Array) -> str:
        return " ".join(map(str, sorted(set(ids[chosen].tolist()) - {0})))

    def lines(node: int) -> Iterator[str]:
        key, question, no, yes = tree.nodes[node].tolist()
        if key == LEAF:
            yield f"CE {question}"
            return
        answers = tree.questions[question]
        if key == HMM_STATE:
            yield f"SE {_PDF_CLASS} [ {' '.join(map(str, np.flatnonzero(answers)))} ] {{"
        else:  # Beyond an utterance's edges, Kaldi has phone 0 and we have a pause.
            edge = "0 " if answers[PAUSE] else ""
            yield f"SE {key} [ {edge}{among(answers)} ] {{"
        yield from (*lines(yes), *lines(no), "}")

    phones = np.arange(len(ids)) // WORD_POSITIONS
    text = ["ContextDependency 3 1 ToPdf"]
    for phone, root in enumerate(tree.roots):
        if phone + 1 < len(tree.roots):  # The last phone is all that the other questions leave.
            text.append(f"SE {CENTRE} [ {among(phones == phone)} ] {{")
        text += lines(root)
    write_lines(path, [*text, *"}" * (len(tree.roots) - 1), "EndContextDependency "])
