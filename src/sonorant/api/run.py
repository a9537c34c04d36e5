"""`sonorant run`."""

from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.errors import SonorantError
from sonorant.evaluation.report import write_report
from sonorant.evaluation.results import Results
from sonorant.experiment import outputs
from sonorant.experiment.workspace import Workspace
from sonorant.options import Settings, apply_settings


def run(
    recipe: str,
    out: StrPath,
    *,
    corpus: StrPath | None = None,
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Run a recipe, and write `results.json`, `report.html`, hypotheses and models in `out`.

    Finished stages stay in `out/cache`, so a later run repeats only what its changes affect.
    """
    plugin = apply_settings(registry.create("recipe", recipe), settings or {})
    if corpus and not Path(corpus).exists():
        raise SonorantError(f"{corpus} does not exist. Give the corpus's folder as --corpus.")
    folder = Path(out)
    outputs.claim(folder, ["cache", "results.json", "report.html"])
    with Workspace(folder / "cache", jobs, scheduler) as workspace:
        results = plugin.run(Path(corpus) if corpus else None, folder, settings or {}, workspace)
    write_report(folder, recipe, results, workspace.seconds)
    return results
