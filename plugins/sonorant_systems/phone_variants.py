"""Lets variants of a phone, such as a vowel's degrees of stress, share one HMM.

A model is trained with a lexicon in which the variants are merged, so that a rare one has all the
data of the others. Each variant then gets its merged phone's transitions, and the same root in the
context tree, as the phones on one line of Kaldi's `roots.txt` do.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sonorant.data import Array
from sonorant.data.hmm import ContextTree, Topology
from sonorant.data.lexicon import Lexicon
from sonorant.data.phones import WORD_POSITIONS
from sonorant.errors import SonorantError
from sonorant.gmm import GmmHmm
from sonorant.interfaces.acoustics import AcousticModel
from sonorant_systems.acoustics import Acoustics

Merge = Callable[[str], str]  # gives the phone that is trained in the place of a variant


def merged_lexicon(lexicon: Lexicon, merge: Merge) -> Lexicon:
    """Return the lexicon to train with. Pronunciations that become equal are listed once."""
    entries = lexicon.entries()
    return Lexicon.build(e._replace(phones=tuple(map(merge, e.phones))) for e in entries)


def with_variants(
    acoustics: Acoustics, merged_phones: Sequence[str], phones: Sequence[str], merge: Merge
) -> Acoustics:
    """Return GMMs that were trained on `merged_phones`, for a lexicon that has `phones`."""
    sources = np.array([merged_phones.index(merge(phone)) for phone in phones])
    model, adaptation = _expanded(acoustics.model, sources), acoustics.adaptation
    if adaptation:
        unadapted = _expanded(adaptation.unadapted, sources)
        adaptation = replace(adaptation, target=model, unadapted=unadapted)
    return replace(acoustics, model=model, adaptation=adaptation)


def _expanded(model: AcousticModel, sources: Array) -> GmmHmm:
    """Return the model in which phone p behaves as phone `sources[p]` did, also as a context."""
    if not isinstance(model, GmmHmm):
        raise SonorantError("Only GMMs can be shared among the variants of a phone.")
    labels = (sources[:, None] * WORD_POSITIONS + np.arange(WORD_POSITIONS)).ravel()
    tree = model.tree
    # A question about an HMM state reads the first columns, so those must stay where they are.
    if (labels[: model.topology.sizes.max()] != np.arange(model.topology.sizes.max())).any():
        raise SonorantError("The HMMs have too many states to share. Give them ten at most.")
    return GmmHmm(
        Topology(model.topology.sizes[sources], model.topology.transitions[sources]),
        ContextTree(tree.roots[sources], tree.nodes, tree.questions.take(labels, axis=1)),
        model.mixtures,
    )
