"""The tables of the mocha recipe, with the paper's figures beside ours."""

from collections.abc import Sequence

import numpy as np
from sonorant_recipes.mocha_paper import MDN_LIKELIHOOD_GAIN, PEERS, TABLES, TMDN, Published
from sonorant_recipes.mocha_trials import Trial, Trials

from sonorant.evaluation.results import Section, Table
from sonorant_ema.errors import (
    EXPLANATION,
    PROCESSED_COLUMNS,
    RAW_COLUMNS,
    TrackErrors,
    TrackScores,
)

_MEASURES = ("RMSE, mm", "r")


def comparison(trials: Trials, label: str) -> Section:
    """Return each system's averages, below those of always guessing the mean."""
    rows = []
    for speaker, systems in trials.items():
        first = next(iter(systems.values()))
        scores = {"the mean": TrackScores.of_the_mean(first.test, first.train)}
        scores |= {name: trial.scores for name, trial in systems.items()}
        rows += [[speaker, name, *each.figures.values()] for name, each in scores.items()]
    text = f"Averages over channels on the test sentences of {label}. {EXPLANATION}"
    table = Table(["speaker", "system", *RAW_COLUMNS, *PROCESSED_COLUMNS], rows)
    return Section("Inversion errors", text, [table])


def paper_tables(trials: Trials, label: str) -> list[Section]:
    """Return the paper's Tables 1 to 3."""
    return [
        Section(
            f"Table {number}: {speaker}, {'after' if smoothed else 'before'} smoothing",
            f"The paper's method on {label}, against processed tracks, beside the paper's figures "
            f"for MOCHA's {theirs}." + " Gains are relative to Table 1." * smoothed,
            [_by_channel(trials[speaker]["paper"], published, smoothed)],
        )
        for number, (theirs, smoothed, published) in enumerate(TABLES, 1)
        for speaker in _like(theirs, trials)
    ]


def peer_tables(trials: Trials, label: str) -> Section:
    """Return the figures that the paper quotes for other systems, each above our version's."""
    rows: list[list[object]] = []
    for name, authors, theirs, quoted in PEERS:
        rows.append([name, f"quoted: {authors}, {theirs}", *quoted])
        for speaker in _like(theirs, trials):
            if trial := trials[speaker].get(name):
                before, after = trial.before_smoothing.processed, trial.scores.processed
                rows.append([name, f"measured: {speaker}", *before.rows[-1], *after.rows[-1]])
    columns = ["system", "source", *_MEASURES, *(f"smoothed {name}" for name in _MEASURES)]
    text = (
        f"Quoted figures are the paper's, for MOCHA. Measured ones are ours, on {label}, against "
        "processed tracks. Our versions all take the paper's inputs, where Richmond used "
        "filterbanks and Toda et al. mel cepstra, both at 100 Hz. Toda et al. cross-validated. For "
        f"mdn, the paper quotes only a likelihood {MDN_LIKELIHOOD_GAIN} % above the MLP's. The "
        "second table has Richmond's trajectory MDN, for which it quotes the tongue alone."
    )
    return Section("The paper's comparisons", text, [_table(columns, rows), _tongue(trials)])


def _like(theirs: str, trials: Trials) -> list[str]:
    """Return our speakers of the same sex as one of the paper's. It starts each name."""
    return [speaker for speaker in trials if speaker[0] == theirs[0]]


def _by_channel(trial: Trial, published: Published, smoothed: bool) -> Table:
    before, channels = trial.before_smoothing.processed, trial.scores.channels
    names, ours = list(_MEASURES), before.rows
    if smoothed:
        names += ["cut-off, Hz", "RMSE gain, %", "r gain, %"]
        cut_offs = [*map(trial.smoother.setting, range(len(channels))), None]
        after = trial.scores.processed
        parts = after.rows, cut_offs, _gains(before, after)
        ours = [[*errors, hz, *gains] for errors, hz, gains in zip(*parts, strict=True)]
    rows = [
        [channel, *row, *published.get(channel, [None] * len(names))]
        for channel, row in zip([*channels, "average"], ours, strict=True)
    ]
    return _table(["channel", *names, *(f"paper: {name}" for name in names)], rows)


def _gains(before: TrackErrors, after: TrackErrors) -> list[list[float | None]]:
    """Return the % by which each channel's RMSE and r improved, and then the means of those."""
    with np.errstate(divide="ignore", invalid="ignore"):
        rmse, r = 1 - after.rmse / before.rmse, (after.r - before.r) / abs(before.r)
    return TrackErrors(100 * rmse, 100 * r).rows


def _tongue(trials: Trials) -> Table:
    columns = ["channel", *(f"quoted: {name}" for name in _MEASURES)]
    rows: list[list[object]] = [[channel, *quoted] for channel, quoted in TMDN.items()]
    for speaker in _like("fsew0", trials):
        if trial := trials[speaker].get("tmdn"):
            columns += [f"tmdn on {speaker}: {name}" for name in _MEASURES]
            ours = dict(zip(trial.scores.channels, trial.scores.processed.rows, strict=False))
            for channel, row in zip(TMDN, rows, strict=True):
                row += ours.get(channel, [None, None])
    return Table(columns, rows)


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Table:
    """Show correlations to three decimals and cut-offs to one, as the paper does."""
    decimals = {name: 3 for name in columns if name.split()[-1] == "r"}
    return Table(columns, rows, decimals | {name: 1 for name in columns if name.endswith("Hz")})
