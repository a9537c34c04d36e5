"""The figures that Toutios and Margaritis (2008) give for MOCHA-TIMIT."""

from sonorant.evaluation.results import Section, Table

# For each channel and then their average, the figures that the paper gives.
Published = dict[str, tuple[float | None, ...]]

# RMSE in mm and r for fsew0, for msak0, and for fsew0 after smoothing; then that cut-off in Hz.
_FIGURES: Published = {
    "li_x": (0.87, 0.603, 0.49, 0.711, 0.86, 0.622, 2.0),
    "li_y": (1.13, 0.820, 0.88, 0.821, 1.11, 0.825, 3.7),
    "ul_x": (0.93, 0.621, 0.63, 0.642, 0.90, 0.651, 1.7),
    "ul_y": (1.09, 0.744, 1.08, 0.755, 1.07, 0.759, 2.6),
    "ll_x": (1.17, 0.637, 1.06, 0.747, 1.15, 0.657, 1.9),
    "ll_y": (2.34, 0.816, 1.62, 0.849, 2.31, 0.822, 3.7),
    "tt_x": (2.21, 0.834, 2.48, 0.794, 2.17, 0.842, 2.9),
    "tt_y": (2.24, 0.875, 2.84, 0.834, 2.20, 0.881, 4.3),
    "tb_x": (2.07, 0.831, 2.19, 0.788, 2.03, 0.839, 3.2),
    "tb_y": (1.88, 0.871, 1.91, 0.858, 1.84, 0.877, 3.2),
    "td_x": (1.94, 0.812, 2.13, 0.768, 1.91, 0.820, 3.3),
    "td_y": (1.97, 0.798, 1.85, 0.824, 1.92, 0.808, 2.8),
    "v_x": (0.36, 0.847, 0.44, 0.766, 0.36, 0.849, 9.2),
    "v_y": (0.34, 0.834, 0.97, 0.674, 0.34, 0.838, 3.8),
    "average": (1.47, 0.782, 1.47, 0.774, 1.44, 0.792, None),
}
# Each table's speaker, whether it is smoothed, and its rows.
TABLES: list[tuple[str, bool, Published]] = [
    ("fsew0", False, {channel: row[:2] for channel, row in _FIGURES.items()}),
    ("msak0", False, {channel: row[2:4] for channel, row in _FIGURES.items()}),
    ("fsew0", True, {channel: row[4:] for channel, row in _FIGURES.items()}),
]
PEERS = Section(
    "The paper's comparisons",
    "Average RMSE in mm on MOCHA's fsew0, as the paper quotes it. None of these was measured here.",
    [
        Table(
            ["system", "before smoothing", "after smoothing"],
            [
                ["gmm (Toda et al., by cross-validation)", 1.63, 1.49],
                ["gmm-mlpg (Toda et al., by cross-validation)", 1.45, 1.44],
                ["mlp (Richmond et al.)", 1.62, 1.57],
                ["paper", 1.47, 1.44],
            ],
        )
    ],
)
