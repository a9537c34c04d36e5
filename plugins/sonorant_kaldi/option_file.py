"""Kaldi's files of `--name=value` options, such as `mfcc.conf`, `cmvn_opts` and `splice_opts`.

Every option of compute-mfcc-feats is in one of the three tables below: it is applied, or it is
refused unless it has its default, or it is passed over with a note.
"""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sonorant.errors import SonorantError, suggestion
from sonorant.formats.files import read_lines

log = logging.getLogger("sonorant")

# The option of `kaldi-mfcc` that does the same as each of these.
_APPLIED = {
    "frame-length": "window_ms",
    "frame-shift": "shift_ms",
    "snip-edges": "snip_edges",
    "window-type": "window",
    "blackman-coeff": "blackman_coefficient",
    "preemphasis-coefficient": "preemphasis",
    "remove-dc-offset": "remove_dc",
    "num-mel-bins": "bands",
    "low-freq": "low_hz",
    "high-freq": "high_hz",
    "raw-energy": "raw_energy",
    "use-energy": "energy",
    "energy-floor": "energy_floor",
    "num-ceps": "cepstra",
    "cepstral-lifter": "lifter",
}
# Kaldi's defaults for these. Any other value would change the features, and is not implemented.
_DEFAULT_ONLY = {
    "htk-compat": "false",
    "round-to-power-of-two": "true",
    "subtract-mean": "false",
    "vtln-warp": "1",
    "vtln-map": "",
    "config": "",
}
# Why a model's front end can do without each of these.
_PASSED_OVER = {
    "dither": "no noise is added here, so that results repeat",
    "channel": "the data says which channel to use",
    "min-duration": "short utterances are used too",
    **dict.fromkeys(["allow-downsample", "allow-upsample"], "audio is resampled as needed"),
    **dict.fromkeys(["vtln-low", "vtln-high", "utt2spk"], "it matters only for VTLN"),
    **dict.fromkeys(
        ["output-format", "write-utt2dur", "max-feature-vectors", "debug-mel"],
        "it does not change the features",
    ),
    **dict.fromkeys(["verbose", "print-args", "help"], "it concerns only Kaldi's messages"),
}
# Our options that Kaldi lacks, with the value at which our features equal Kaldi's.
_OURS_ONLY = {"power": True, "double_fft": False, "warp": 1.0, "htk_edges": False}
_TRUTH_VALUES = {"true": 1.0, "t": 1.0, "false": 0.0, "f": 0.0}


def read_options(path: Path) -> dict[str, str]:
    """Return each option's value by name. A name alone is true, and `#` starts a comment."""
    options = {}
    for number, line in read_lines(path):
        for field in "=".join(map(str.strip, line.partition("#")[0].split("="))).split():
            if not field.startswith("--"):
                raise SonorantError(f"{path}, line {number}: expected --name=value, not '{field}'.")
            name, equals, value = field[2:].lower().partition("=")
            options[name.replace("_", "-")] = value.strip("\"'") if equals else "true"
    return options


def read_mfcc_config(path: Path) -> tuple[dict[str, object], int]:
    """Return the settings of `kaldi-mfcc`, and the sample rate in Hz."""
    options = read_options(path)
    rate = round(_frequency(path, "sample-frequency", options.pop("sample-frequency", "16000"), 1))
    high = _frequency(path, "high-freq", options.get("high-freq", "0"), -rate / 2)
    for name, value in options.items():
        _check_implemented(path, name, value)
    for name, value in options.items():
        if name in _PASSED_OVER and (name, _parsed(value)) != ("dither", 0):
            log.warning("%s: --%s is passed over: %s.", path, name, _PASSED_OVER[name])
    settings: dict[str, object] = {_APPLIED[k]: v for k, v in options.items() if k in _APPLIED}
    # Kaldi counts a high frequency of 0 or less from half the sample rate.
    return settings | {"high_hz": high if high > 0 else rate / 2 + high}, rate


def _check_implemented(path: Path, name: str, value: str) -> None:
    if name in _DEFAULT_ONLY:
        if _parsed(value) != _parsed(_DEFAULT_ONLY[name]):
            raise SonorantError(
                f"{path}: --{name}={value} is not implemented. Give a model trained without it."
            )
    elif name not in _APPLIED and name not in _PASSED_OVER:
        hint = suggestion(name, [*_APPLIED, *_DEFAULT_ONLY, *_PASSED_OVER, "sample-frequency"])
        raise SonorantError(f"{path}: --{name} is not an option of compute-mfcc-feats. {hint}")


def _parsed(value: str) -> float | str:
    """Return a number or truth value as a float, so that its spellings compare equal."""
    try:
        return float(value)
    except ValueError:
        return _TRUTH_VALUES.get(value, value)


def _frequency(path: Path, name: str, value: str, least: float) -> float:
    hz = _parsed(value)
    if isinstance(hz, str) or value in _TRUTH_VALUES or not least <= hz <= 1e6:
        raise SonorantError(f"{path}: --{name}={value} is not valid. Give a frequency in Hz.")
    return hz


def mfcc_config_lines(options: Mapping[str, Any], rate: int) -> list[str]:
    """Return the `mfcc.conf` for an MFCC extractor's options, and warn of any that Kaldi lacks."""
    for name, usual in _OURS_ONLY.items():
        if options[name] != usual:
            log.warning(
                "Kaldi has nothing like features.%s=%s, so mfcc.conf will not give this model's "
                "features. Make them with `sonorant features` and the same settings.",
                name,
                options[name],
            )
    values = {
        **options,
        "high_hz": options["high_hz"] or 0,
        "energy_floor": max(options["energy_floor"], options["floor"]),
    }
    lines = (f"--{name}={str(values[ours]).lower()}" for name, ours in _APPLIED.items())
    return [f"--sample-frequency={rate}", "--dither=0", *lines]
