"""The figures that Toutios and Margaritis (2008) give for MOCHA-TIMIT. None was measured here."""

# For each row of a table, the figures that the paper gives.
Published = dict[str, tuple[float | None, ...]]

# RMSE in mm and r, for fsew0 (Table 1) and then for msak0 (Table 2).
_UNSMOOTHED: Published = {
    "li_x": (0.87, 0.603, 0.49, 0.711),
    "li_y": (1.13, 0.820, 0.88, 0.821),
    "ul_x": (0.93, 0.621, 0.63, 0.642),
    "ul_y": (1.09, 0.744, 1.08, 0.755),
    "ll_x": (1.17, 0.637, 1.06, 0.747),
    "ll_y": (2.34, 0.816, 1.62, 0.849),
    "tt_x": (2.21, 0.834, 2.48, 0.794),
    "tt_y": (2.24, 0.875, 2.84, 0.834),
    "tb_x": (2.07, 0.831, 2.19, 0.788),
    "tb_y": (1.88, 0.871, 1.91, 0.858),
    "td_x": (1.94, 0.812, 2.13, 0.768),
    "td_y": (1.97, 0.798, 1.85, 0.824),
    "v_x": (0.36, 0.847, 0.44, 0.766),
    "v_y": (0.34, 0.834, 0.97, 0.674),
    "average": (1.47, 0.782, 1.47, 0.774),
}
# Table 3, for fsew0 after smoothing: RMSE in mm, r, the cut-off in Hz, and the % by which the RMSE
# and r improve on Table 1.
_SMOOTHED: Published = {
    "li_x": (0.86, 0.622, 2.0, 2.01, 3.16),
    "li_y": (1.11, 0.825, 3.7, 1.37, 0.66),
    "ul_x": (0.90, 0.651, 1.7, 2.86, 4.86),
    "ul_y": (1.07, 0.759, 2.6, 2.62, 1.98),
    "ll_x": (1.15, 0.657, 1.9, 2.16, 3.08),
    "ll_y": (2.31, 0.822, 3.7, 1.36, 0.71),
    "tt_x": (2.17, 0.842, 2.9, 2.03, 1.07),
    "tt_y": (2.20, 0.881, 4.3, 1.80, 0.65),
    "tb_x": (2.03, 0.839, 3.2, 1.80, 0.94),
    "tb_y": (1.84, 0.877, 3.2, 2.29, 0.74),
    "td_x": (1.91, 0.820, 3.3, 1.70, 0.95),
    "td_y": (1.92, 0.808, 2.8, 2.36, 1.32),
    "v_x": (0.36, 0.849, 9.2, 0.63, 0.30),
    "v_y": (0.34, 0.838, 3.8, 1.05, 0.49),
    "average": (1.44, 0.792, None, 1.86, 1.49),
}
# Each table's speaker, whether it is smoothed, and its rows.
TABLES: list[tuple[str, bool, Published]] = [
    ("fsew0", False, {channel: row[:2] for channel, row in _UNSMOOTHED.items()}),
    ("msak0", False, {channel: row[2:] for channel, row in _UNSMOOTHED.items()}),
    ("fsew0", True, _SMOOTHED),
]

# The systems that section 4 compares: our name for each, its authors, and the speaker. Then come
# the average RMSE in mm and r, before smoothing and after it.
PEERS: list[tuple[str, str, str, tuple[float | None, ...]]] = [
    ("mlp", "Richmond et al.", "fsew0", (1.62, 0.739, 1.57, 0.758)),
    ("gmm", "Toda et al.", "fsew0", (1.63, None, 1.49, None)),
    ("gmm", "Toda et al.", "msak0", (1.54, None, None, None)),
    ("gmm-mlpg", "Toda et al.", "fsew0", (1.45, None, 1.44, None)),
    ("paper", "Toutios and Margaritis", "fsew0", (1.47, 0.782, 1.44, 0.792)),
    ("paper", "Toutios and Margaritis", "msak0", (1.47, 0.774, None, None)),
]
# Richmond et al.'s mixture density network has this % more average likelihood than their MLP.
MDN_LIKELIHOOD_GAIN = 9.3
# RMSE in mm and r of Richmond's (2006) trajectory mixture density network, `tmdn`, on the tongue.
TMDN: Published = {
    "tt_x": (2.22, 0.84),
    "tt_y": (2.31, 0.87),
    "tb_x": (2.13, 0.82),
    "tb_y": (1.93, 0.86),
    "td_x": (1.91, 0.82),
    "td_y": (1.92, 0.81),
}
