"""`sonorant compare`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sonorant.api import StrPath
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Table
from sonorant.evaluation.significance import compared


@dataclass(frozen=True)
class Compared:
    """What differed between runs, and each system's errors beside those of the first run."""

    differences: Table
    errors: Table


def compare(runs: Sequence[StrPath]) -> Compared:
    """Compare the output folders of `run`.

    Each system is tested against its namesake in the first run, or else that run's last system.
    Only runs on the same test items can be tested.
    """
    if len(runs) < 2:
        raise SonorantError("Give at least two folders that `sonorant run` wrote.")
    names, records = list(map(str, runs)), [_record(Path(run)) for run in runs]
    columns = ["run", "system", "error", "against", "change %", "95 % interval", "p", "verdict"]
    rows = [
        [name, system, _headline(figures), *_tested(record, system, records[0])]
        for name, record in zip(names, records, strict=True)
        for system, figures in record["systems"].items()
    ]
    return Compared(Table(["option", *names], list(_differences(records))), Table(columns, rows))


def _record(folder: Path) -> dict[str, Any]:
    path = folder if folder.is_file() else folder / "results.json"
    try:
        record = json.loads(path.read_bytes())
        return (
            {"items": {}}
            | record
            | {key: dict(record[key]) for key in ("systems", "options", "versions")}
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SonorantError(
            f"{path} is not the result of a run. Give the --out of `sonorant run`."
        ) from error


def _headline(figures: dict[str, Any]) -> float | None:
    """Return the WER, the error % or the speakers' mean RMSE."""
    if own := [figures[key] for key in ("wer", "error", "rmse") if key in figures]:
        return own[0]
    parts = [x for part in figures.values() if isinstance(part, dict) and (x := _headline(part))]
    return sum(parts) / len(parts) if parts else None


def _differences(records: Sequence[dict[str, Any]]) -> Iterator[list[Any]]:
    """An option that several systems share is listed once. One of a swapped part is left out."""
    rows: dict[str, list[Any]] = {
        key: [r.get(key) for r in records] for key in ("recipe", "corpus")
    }
    for owner in dict.fromkeys(owner for record in records for owner in record["options"]):
        own = [record["options"].get(owner, {}) for record in records]
        for key in dict.fromkeys(key for options in own for key in options):
            if len({repr(options[key]) for options in own if key in options}) > 1:
                values = [str(options[key]) if key in options else None for options in own]
                rows[key if rows.get(key, values) == values else f"{owner}: {key}"] = values
    for name in dict.fromkeys(name for record in records for name in record["versions"]):
        rows[f"version of {name}"] = [record["versions"].get(name) for record in records]
    return ([key, *values] for key, values in rows.items() if len(set(values)) > 1)


def _tested(record: dict[str, Any], system: str, first: dict[str, Any]) -> list[Any]:
    other = system if system in first["systems"] else next(reversed(first["systems"]), "")
    if record is first:
        return [None] * 5
    ours, theirs = record["items"], first["items"]
    if system not in ours.get("errors", {}) or other not in theirs.get("errors", {}):
        return [other, None, None, None, "no paired errors"]
    if ours["ids"] != theirs["ids"]:
        return [other, None, None, None, "other test items"]
    found = compared(ours["errors"][system], theirs["errors"][other], ours["speakers"])
    verdict = (
        "not significant"
        if found.p >= 0.05
        else f"significantly {'worse' if found.change > 0 else 'better'}"
    )
    return [
        other,
        found.change,
        "{:+.1f} to {:+.1f}".format(*found.interval),
        f"{found.p:.3f}",
        verdict,
    ]
