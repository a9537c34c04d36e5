"""One small Protocol for each kind of plugin.

A plugin is a frozen dataclass of options with these methods. What it trains is another frozen
dataclass, of arrays and plain values, registered as `stored` so that a model can hold it. Both are
used from several threads at once.
"""
