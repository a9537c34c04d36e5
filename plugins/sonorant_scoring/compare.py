"""The work of `sonorant compare`: reads the `results.json` of runs, and tests their errors."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sonorant.errors import SonorantError
from sonorant.evaluation.results import Table
from sonorant.evaluation.scores import Compared
from sonorant_scoring.significance import compared

_COLUMNS = ["run", "system", "error", "against", "tested by"]
_COLUMNS += ["change %", "95 % interval", "p", "verdict"]


def compare(runs: Sequence[str]) -> Compared:
    if len(runs) < 2:
        raise SonorantError("Give at least two folders that `sonorant run` wrote.")
    records = [_record(Path(run)) for run in runs]
    rows = [
        [name, system, _headline(figures), *_tested(record, system, records[0])]
        for name, record in zip(runs, records, strict=True)
        for system, figures in record["systems"].items()
    ]
    return Compared(Table(["option", *runs], list(_differences(records))), Table(_COLUMNS, rows))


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
    for key in ("wer", "error", "rmse"):
        if key in figures:
            return figures[key]
    parts = [x for part in figures.values() if isinstance(part, dict) and (x := _headline(part))]
    return sum(parts) / len(parts) if parts else None


def _differences(records: Sequence[dict[str, Any]]) -> Iterator[list[Any]]:
    """Yield a row for each difference. An option that several systems share is listed once.

    An option that only one run has, because it chose another part, is left out.
    """
    rows: dict[str, list[Any]] = {
        key: [r.get(key) for r in records] for key in ("recipe", "corpus")
    }
    for owner in dict.fromkeys(owner for record in records for owner in record["options"]):
        by_run = [record["options"].get(owner, {}) for record in records]
        for key in dict.fromkeys(key for options in by_run for key in options):
            if len({repr(options[key]) for options in by_run if key in options}) > 1:
                values = [str(options[key]) if key in options else None for options in by_run]
                rows[key if rows.get(key, values) == values else f"{owner}: {key}"] = values
    for name in dict.fromkeys(name for record in records for name in record["versions"]):
        rows[f"version of {name}"] = [record["versions"].get(name) for record in records]
    return ([key, *values] for key, values in rows.items() if len(set(values)) > 1)


def _tested(record: dict[str, Any], system: str, first: dict[str, Any]) -> list[Any]:
    """Return the cells from "against" to "verdict" for one system of a run."""
    other = system if system in first["systems"] else next(reversed(first["systems"]), "")
    if record is first:
        return [None] * 6
    ours, theirs = record["items"], first["items"]
    if system not in ours.get("errors", {}) or other not in theirs.get("errors", {}):
        return [other, None, None, None, None, "no paired errors"]
    if ours["ids"] != theirs["ids"]:
        return [other, None, None, None, None, "other test items"]
    test = compared(ours["errors"][system], theirs["errors"][other], ours["speakers"])
    direction = "worse" if test.interval[0] > 0 else "better"
    verdict = f"significantly {direction}" if test.significant else "not significant"
    return [other, test.unit, test.change, test.interval_text, f"{test.p:.3g}", verdict]
