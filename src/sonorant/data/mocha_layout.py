"""What the reader of MOCHA-TIMIT shares with the simulation that writes a corpus like it."""

# MOCHA's channels, in the order of its files. It has two unnamed ones, and counts in 0.01 mm.
MOCHA_COLUMNS = (
    *("ui_x", "li_x", "ul_x", "ll_x", "tt_x", "ui_y", "li_y", "ul_y", "ll_y", "tt_y"),
    *("tb_x", "td_x", "v_x", "****", "bn_x", "tb_y", "td_y", "v_y", "****", "bn_y"),
)
# The channels of the seven coils on moving articulators.
MOCHA_CHANNELS = tuple(f"{c}_{a}" for c in ("li", "ul", "ll", "tt", "tb", "td", "v") for a in "xy")
SYNTHETIC_NOTICE = "SYNTHETIC.txt"  # This file marks a folder as simulated.
