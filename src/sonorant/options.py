"""Options of plugins.

A plugin is a frozen dataclass whose fields are its options. The fields are the one source of
defaults, help text and `--set` validation. A field can be another plugin, called a part:
`classifier=svc` chooses it, and `classifier.gamma=0.5` sets one of its options.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import Field, field, fields, is_dataclass, replace
from types import NoneType, UnionType
from typing import (
    Any,
    ClassVar,
    Literal,
    Protocol,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    runtime_checkable,
)

from sonorant import registry
from sonorant.errors import SonorantError, suggestion

Settings = Mapping[str, object]
_TRUTH = {"true": True, "t": True, "yes": True, "1": True}
_TRUTH |= {"false": False, "f": False, "no": False, "0": False}


def option(
    default: Any,
    help: str,
    *,
    least: float = -math.inf,
    above: float = -math.inf,
    most: float = math.inf,
) -> Any:
    """Declare an option. Numbers must be at least `least`, above `above` and at most `most`."""
    return field(default=default, metadata={"help": help, "range": (least, above, most)})


def part(kind: str, name: str, help: str, /, **options: Any) -> Any:
    """Declare an option that is a plugin of `kind`, by default `name` with `options`."""
    return field(
        default_factory=lambda: registry.create(kind, name, **options),
        metadata={"help": help, "kind": kind},
    )


def group(options: type, /, **defaults: Any) -> Any:
    """Declare a dataclass of options that several plugins share. Its keys get no prefix."""
    return field(default_factory=lambda: options(**defaults), metadata={"group": True})


@runtime_checkable
class Suggesting(Protocol):
    """A plugin that needs other defaults for the options that follow it, when it is chosen."""

    suggests: ClassVar[Settings]


def plugin_name(plugin: object) -> str:
    entry = registry.installed().entry_of(type(plugin))
    return entry.name if entry else type(plugin).__name__


def describe(plugin: Any, prefix: str = "") -> Iterator[tuple[str, object, str]]:
    """Yield the key, value and help of each option, including those of parts."""
    for spec in fields(plugin):
        key, value = prefix + spec.name, getattr(plugin, spec.name)
        if "group" in spec.metadata:
            yield from describe(value, prefix)
            continue
        is_part = "kind" in spec.metadata
        yield key, plugin_name(value) if is_part else value, spec.metadata.get("help", "")
        if is_part:
            yield from describe(value, f"{key}.")


def recorded(plugins: Mapping[str, object]) -> dict[str, dict[str, object]]:
    """Return the value of every option of each named plugin."""
    return {name: {k: v for k, v, _ in describe(plugin)} for name, plugin in plugins.items()}


def apply_settings(plugin: Any, settings: Settings) -> Any:
    """Return `plugin` with those settings that name its options. The rest are ignored."""
    return _applied(plugin, dict(settings), "")


def _applied(plugin: Any, settings: dict[str, object], prefix: str) -> Any:
    """Apply the settings whose keys start with `prefix`, field by field, and so to each part.

    A part that the settings choose may suggest other defaults, which are added to `settings`.
    """
    changes = {}
    for spec in fields(plugin):
        key, value = prefix + spec.name, getattr(plugin, spec.name)
        if "group" in spec.metadata:
            changes[spec.name] = _applied(value, settings, prefix)
        elif "kind" in spec.metadata:
            if key in settings:
                value = _chosen_part(spec.metadata["kind"], settings[key], value)
                suggestions = value.suggests if isinstance(value, Suggesting) else {}
                for name, suggested in suggestions.items():
                    settings.setdefault(prefix + name, suggested)
            changes[spec.name] = _applied(value, settings, f"{key}.")
        elif key in settings:
            hint = get_type_hints(type(plugin))[spec.name]
            changes[spec.name] = _checked(key, settings[key], hint, spec)
    return replace(plugin, **changes)


def _chosen_part(kind: str, choice: object, default: object) -> object:
    if is_dataclass(choice):  # From Python, a part may be an instance and not a name.
        return choice
    return default if choice == plugin_name(default) else registry.create(kind, str(choice))


def refuse_unknown(settings: Settings, plugins: Iterable[object]) -> None:
    """Raise if a setting names no option of any of `plugins`."""
    known = {key for plugin in plugins for key, _, _ in describe(plugin)}
    for key in settings:
        if key not in known:
            raise SonorantError(f"There is no option '{key}'. {suggestion(key, known)}")


def configured(kind: str, name: str, settings: Settings | None = None) -> Any:
    """Return the named plugin with `settings`, each of which must be one of its options."""
    plugin = apply_settings(registry.create(kind, name), settings or {})
    refuse_unknown(settings or {}, [plugin])
    return plugin


def chosen(kind: str, usual: str, settings: Settings | None = None) -> Any:
    """Return the `usual` plugin of `kind`, or the one that a setting called `kind` names."""
    rest = dict(settings or {})
    return configured(kind, str(rest.pop(kind, usual)), rest)


def _checked(key: str, setting: object, hint: Any, spec: Field[Any]) -> object:
    """Return a setting as its option's type. Values from Python pass the same checks as text."""
    text = ",".join(map(str, setting)) if isinstance(setting, list | tuple) else str(setting)
    try:
        return _parse(text.strip(), hint, spec.metadata.get("range"))
    except ValueError as error:
        raise SonorantError(f"{key}={text} is not valid: {error}.") from error


def _parse(text: str, hint: Any, bounds: tuple[float, float, float] | None) -> object:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (UnionType, Union):
        plain = next(argument for argument in arguments if argument is not NoneType)
        return None if text.lower() in ("auto", "none") else _parse(text, plain, bounds)
    if origin is tuple:
        items = tuple(_parse(s.strip(), arguments[0], bounds) for s in text.split(",") if s.strip())
        if Ellipsis not in arguments and len(items) != len(arguments):
            raise ValueError(f"give {len(arguments)} values, separated by commas")
        return items
    if origin is Literal:
        if text not in arguments:
            raise ValueError(f"choose from {', '.join(arguments)}")
        return text
    if hint is bool:
        if text.lower() not in _TRUTH:
            raise ValueError("give true or false")
        return _TRUTH[text.lower()]
    return _number(text, hint, bounds) if hint in (int, float) else text


def _number(text: str, hint: type, bounds: tuple[float, float, float] | None) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or hint(value) != value:
        raise ValueError("give a whole number" if hint is int else "give a number")
    least, above, most = bounds or (-math.inf, -math.inf, math.inf)
    if value < least:
        raise ValueError(f"it must be at least {least:g}")
    if value <= above:
        raise ValueError(f"it must be above {above:g}")
    if value > most:
        raise ValueError(f"it must be at most {most:g}")
    return hint(value)


def shown(value: object) -> str:
    """Return a value as `--set` takes it."""
    if isinstance(value, tuple):
        return ",".join(map(str, value))
    return "auto" if value is None else str(value)
