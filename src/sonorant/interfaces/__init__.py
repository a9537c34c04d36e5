"""One small Protocol for each kind of plugin.

A plugin is a frozen dataclass of options with these methods. What it trains is another frozen
dataclass, registered as `stored` so that a model can hold it. Its fields may be arrays, plain
values, torch modules and scikit-learn estimators. Both are used from several threads at once.
"""
