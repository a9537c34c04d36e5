"""What the plugin that decodes CTC networks gets from the one that runs them."""

from typing import Protocol

from sonorant.interfaces.features import FeatureExtractor


class CtcNetwork(FeatureExtractor, Protocol):
    """`ctc-network`, given a name or folder: its frames are logits of `labels`, at `rate` Hz."""

    labels: tuple[str, ...]
    rate: int
