"""What a report says about how its results were made."""

from collections.abc import Iterable

from sonorant.asr.fitting import learns
from sonorant.interfaces.features import HasFeatures
from sonorant.options import plugin_name


def noted_features(plugins: Iterable[object]) -> str:
    """Return what a report adds to its label, so that such results are not taken for plain ones."""
    extractors = (plugin.features for plugin in plugins if isinstance(plugin, HasFeatures))
    names = {plugin_name(extractor) for extractor in extractors if learns(extractor)}
    return "".join(f", with {name} features" for name in sorted(names))
