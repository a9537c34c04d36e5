"""`sonorant run`."""

from collections.abc import Sequence
from pathlib import Path

from sonorant import registry
from sonorant.api import StrPath
from sonorant.api.arrays import AnyLexicon, Data, takes_arrays
from sonorant.errors import SonorantError
from sonorant.evaluation.results import Results
from sonorant.interfaces.commands import ReportWriter
from sonorant.options import Settings, apply_settings
from sonorant.runtime.outputs import output_folder
from sonorant.runtime.workspace import Workspace


@takes_arrays
def run(
    recipe: str,
    out: StrPath,
    *,
    corpus: StrPath | None = None,
    train: Data | None = None,
    test: Data | None = None,
    dev: Data | None = None,
    lexicon: AnyLexicon | None = None,
    letters: StrPath | None = None,
    lm: StrPath | None = None,
    tiers: Sequence[str] = (),
    allow_pipes: bool = False,
    settings: Settings | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Run a recipe, and write `results.json`, `report.html`, hypotheses and models in `out`.

    Finished stages stay in `out/cache`, so a later run repeats only what its changes affect.
    The arguments from `train` to `allow_pipes` are options of the corpus, as for `custom`.

    Examples:
        >>> settings = {"systems": "mono,tri"}
        >>> results = sonorant.run("an4", "out", corpus="an4", settings=settings)  # doctest: +SKIP
    """
    parts = {"train": train, "test": test, "dev": dev, "lexicon": lexicon, "letters": letters}
    of_corpus = {**parts, "lm": lm, "tiers": list(tiers), "allow_pipes": allow_pipes}
    settings = {**(settings or {}), **{f"corpus.{key}": v for key, v in of_corpus.items() if v}}
    plugin = apply_settings(registry.create("recipe", recipe), settings)
    if corpus and not Path(corpus).exists():
        raise SonorantError(f"{corpus} does not exist. Give the corpus's folder as --corpus.")
    write_report: ReportWriter = registry.command("report")
    folder = Path(out)
    with output_folder(folder, ["results.json", "report.html"]):
        with Workspace(folder / "cache", jobs, scheduler) as workspace:
            results = plugin.run(Path(corpus) if corpus else None, folder, settings, workspace)
        write_report(folder, recipe, results, workspace.seconds, {"corpus": corpus, **settings})
    return results
