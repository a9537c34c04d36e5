"""Kaldi's files of `--name=value` options, such as `mfcc.conf`, `cmvn_opts` and `splice_opts`."""

from collections.abc import Mapping
from pathlib import Path

from sonorant.errors import SonorantError, suggestion
from sonorant.formats.files import read_lines

# Our option for each of compute-mfcc-feats'.
_MFCC = {
    "frame-length": "window_ms",
    "frame-shift": "shift_ms",
    "window-type": "window",
    "preemphasis-coefficient": "preemphasis",
    "remove-dc-offset": "remove_dc",
    "num-mel-bins": "bands",
    "low-freq": "low_hz",
    "high-freq": "high_hz",
    "raw-energy": "raw_energy",
    "use-energy": "energy",
    "num-ceps": "cepstra",
    "cepstral-lifter": "lifter",
}
_FIXED = {"snip-edges": "true", "htk-compat": "false", "round-to-power-of-two": "true"}
_WITHOUT_EFFECT = ("dither", "energy-floor", "allow-downsample", "allow-upsample")


def read_options(path: Path) -> dict[str, str]:
    """A name without a value is true, and `#` starts a comment."""
    options = {}
    for number, line in read_lines(path):
        for field in "=".join(map(str.strip, line.partition("#")[0].split("="))).split():
            if not field.startswith("--"):
                raise SonorantError(f"{path}, line {number}: expected --name=value, not '{field}'.")
            name, _, value = field[2:].lower().partition("=")
            options[name.replace("_", "-")] = value.strip("\"'") or "true"
    return options


def read_mfcc_config(path: Path) -> tuple[dict[str, object], int]:
    """Return the settings of `kaldi-mfcc`, and the sample rate in Hz."""
    options = read_options(path)
    try:
        rate, high = (
            float(options.pop("sample-frequency", 16000)),
            float(options.get("high-freq", 0)),
        )
        rate = round(rate)
    except (ValueError, OverflowError) as error:
        raise SonorantError(f"{path}: frequencies must be numbers of Hz.") from error
    for name, value in options.items():
        if name not in (*_MFCC, *_WITHOUT_EFFECT) and _FIXED.get(name) != value:
            hint = suggestion(name, _MFCC)
            raise SonorantError(f"{path}: --{name}={value} is not implemented. {hint}")
    settings: dict[str, object] = {_MFCC[k]: v for k, v in options.items() if k in _MFCC}
    return settings | {"high_hz": high + rate / 2 * (high <= 0)}, rate


def mfcc_config_lines(options: Mapping[str, object], rate: int) -> list[str]:
    lines = (f"--{name}={str(options[ours] or 0).lower()}" for name, ours in _MFCC.items())
    return [f"--sample-frequency={rate}", "--dither=0", *lines]
