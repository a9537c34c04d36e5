"""HCopy's analysis, with the HTK Book's option names and defaults.

See chapter 5 of the HTK Book (Young et al., 2006). The analysis is that of the other extractors;
this module adds HTK's order and scale of coefficients, its energy, and its qualifiers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from sonorant.data import Array
from sonorant.data.features import Features
from sonorant.errors import SonorantError
from sonorant.formats.htk.features import TICKS, ParameterKind
from sonorant.options import option
from sonorant_features.extractors import Filterbank, Mfcc, Plp
from sonorant_features.transforms import slopes

_LOG_ZERO = -1e10  # HTK's log energy for a frame of zeros
_NEEDS = {"A": "D", "T": "A"}  # Each order of differences needs the one before it.


@dataclass(frozen=True)
class HtkFeatures:
    """Equal to HTK's HCopy. Times are in units of 100 ns."""

    targetkind: str = option("MFCC_0", "MFCC, PLP, FBANK or MELSPEC, with qualifiers")
    targetrate: float = option(100000.0, "time between frames", above=0, most=TICKS)
    windowsize: float = option(256000.0, "frame length", above=0, most=TICKS)
    zmeansource: bool = option(False, "subtract each frame's mean")
    adddither: float = option(0.0, "add uniform noise of this amplitude, with a fixed seed")
    preemcoef: float = option(0.97, "pre-emphasis", least=0, most=1)
    usehamming: bool = option(True, "taper frames with a Hamming window")
    doublefft: bool = option(False, "pad frames to twice the usual FFT size")
    usepower: bool = option(False, "sum the power spectrum, rather than the magnitude")
    numchans: int = option(20, "number of mel filters", least=2, most=1000)
    lofreq: float = option(-1.0, "lower edge in Hz; negative is 0")
    hifreq: float = option(-1.0, "upper edge in Hz; negative is half the sample rate")
    warpfreq: float = option(1.0, "vocal tract length factor", least=0.5, most=2)
    warplcutoff: float = option(0.0, "where linear warping starts, in Hz", least=0)
    warpucutoff: float = option(0.0, "where linear warping ends, in Hz", least=0)
    numceps: int = option(12, "number of cepstra, without c0", least=1, most=1000)
    ceplifter: int = option(22, "sine lifter; 0 is none", least=0)
    cepscale: float = option(1.0, "factor on all cepstra")
    lpcorder: int = option(12, "poles of PLP's predictor", least=1, most=1000)
    compressfact: float = option(0.33, "PLP's loudness power", above=0, most=1)
    rawenergy: bool = option(True, "measure energy before pre-emphasis and taper")
    enormalise: bool = option(True, "scale log energy so that the utterance's peak is 1")
    escale: float = option(0.1, "factor on normalised log energy")
    silfloor: float = option(50.0, "least normalised energy, in dB under the peak", least=0)
    deltawindow: int = option(2, "frames on each side for _D", least=1, most=100)
    accwindow: int = option(2, "frames on each side for _A", least=1, most=100)
    thirdwindow: int = option(2, "frames on each side for _T", least=1, most=100)
    simplediffs: bool = option(False, "take differences of the end frames, not regressions")
    v1compat: Literal["F", "FALSE"] = option("F", "HTK 1's behaviour is not implemented")

    def __post_init__(self) -> None:
        base, qualifiers = self.kind.base, self.kind.qualifiers
        faults = [
            f"_{a} needs _{b}" for a, b in _NEEDS.items() if a in qualifiers and b not in qualifiers
        ]
        if "N" in qualifiers and not ("D" in qualifiers and qualifiers & {"E", "0"}):
            faults.append("_N needs _D, and _E or _0")
        if "0" in qualifiers and base not in ("MFCC", "PLP"):
            faults.append("_0 needs MFCC or PLP")
        if "V" in qualifiers or base == "USER":
            faults.append("USER and _V are not implemented")
        if faults:
            raise SonorantError(f"TARGETKIND = {self.targetkind} is not valid: {faults[0]}.")

    @cached_property
    def kind(self) -> ParameterKind:
        return ParameterKind.parse(self.targetkind)

    @cached_property
    def _extractor(self) -> Filterbank:
        shared: dict[str, Any] = {
            "window_ms": self.windowsize * 1000 / TICKS,
            "shift_ms": self.targetrate * 1000 / TICKS,
            "window": "hamming" if self.usehamming else "rectangular",
            "preemphasis": self.preemcoef,
            "remove_dc": self.zmeansource,
            "bands": self.numchans,
            "low_hz": max(self.lofreq, 0),
            "high_hz": self.hifreq if self.hifreq > 0 else None,
            "power": self.usepower,
            "floor": 0.0 if self.kind.base == "MELSPEC" else 1.0,
            "raw_energy": self.rawenergy,
            "double_fft": self.doublefft,
            "warp": self.warpfreq,
            "warp_hz": (self.warplcutoff, self.warpucutoff),
            "htk_edges": True,
        }
        cepstral = {**shared, "cepstra": self.numceps + 1, "lifter": self.ceplifter}
        if self.kind.base == "PLP":
            return Plp(**cepstral, order=self.lpcorder, compression=self.compressfact)
        return Mfcc(**cepstral) if self.kind.base == "MFCC" else Filterbank(**shared)

    @property
    def reach_ms(self) -> float | None:
        """Zero means and normalised energy depend on the whole utterance."""
        qualifiers = self.kind.qualifiers
        if "Z" in qualifiers or ("E" in qualifiers and self.enormalise):
            return None
        pairs = zip("DAT", self._windows, strict=True)
        frames = sum(window for letter, window in pairs if letter in qualifiers)
        return self._extractor.reach_ms + frames * self._extractor.shift_ms

    def extract(self, samples: Array, rate: int) -> Features:
        qualifiers = self.kind.qualifiers
        if self.adddither:
            samples = samples + self.adddither * np.random.default_rng(0).uniform(
                -1, 1, len(samples)
            )
        bands, energies = self._extractor.analyse(samples, rate)
        statics = self._statics(bands, rate)
        if "Z" in qualifiers and len(statics):  # c0 loses its mean, but energy does not.
            statics = statics - statics.mean(axis=0, dtype=float)
        if "E" in qualifiers:
            statics = np.column_stack([statics, self._log_energy(energies)])
        blocks = [statics]
        for letter, window in zip("DAT", self._windows, strict=True):
            if letter in qualifiers:
                blocks.append(slopes(blocks[-1], [0, len(statics)], window, self.simplediffs))
        if "N" in qualifiers:
            blocks[0] = statics[:, :-1]
        return self._extractor.timed(np.hstack(blocks), rate)

    @property
    def _windows(self) -> tuple[int, int, int]:
        return self.deltawindow, self.accwindow, self.thirdwindow

    def _statics(self, bands: Array, rate: int) -> Array:
        if self.kind.base == "MELSPEC":
            return bands
        values = self._extractor.coefficients(bands, rate)
        if self.kind.base == "FBANK":
            return values
        if self.kind.base == "MFCC":  # HTK scales c0 as it does the other cepstra.
            values[:, 0] *= np.sqrt(2)
        ordered = np.roll(values, -1, axis=1) if "0" in self.kind.qualifiers else values[:, 1:]
        return ordered * self.cepscale

    def _log_energy(self, energies: Array) -> Array:
        logs = np.log(energies, out=np.full_like(energies, _LOG_ZERO), where=energies > 0)
        if not self.enormalise:
            return logs
        below_peak = logs.max(initial=_LOG_ZERO) - logs
        return 1 - self.escale * np.minimum(below_peak, self.silfloor * np.log(10) / 10)
