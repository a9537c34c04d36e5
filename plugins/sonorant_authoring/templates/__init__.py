"""A small working plugin of each kind, which `sonorant new-plugin` copies under a new name.

In each module, `Example` is the plugin, and `Trained` is what it leaves in a model.
"""
