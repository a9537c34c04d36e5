"""HCopy's configuration files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sonorant.errors import SonorantError, suggestion
from sonorant.formats.audio_sources import Headerless
from sonorant.formats.files import read_lines
from sonorant.formats.htk.features import TICKS, ParameterKind
from sonorant.options import apply_settings, describe, option
from sonorant_features.htk import HtkFeatures

_SETTING = re.compile(r"(?:\w+\s*:\s*)?(\w+)\s*=\s*(\S+)")


def read_htk_config(path: Path) -> dict[str, str]:
    """Read `[MODULE:] KEY = VALUE` lines, with keys in lower case and values in upper case."""
    settings = {}
    for number, line in read_lines(path):
        if re.match(r"#\s*include\s+[\"<]", line):
            raise SonorantError(f"{path}, line {number}: paste in the included file's settings.")
        if text := line.partition("#")[0].strip():
            if not (match := _SETTING.fullmatch(text)):
                raise SonorantError(f"{path}, line {number}: expected KEY = VALUE, not '{text}'.")
            settings[match[1].lower()] = match[2].strip("\"'").upper()
    return settings


@dataclass(frozen=True)
class HtkFiles:
    """The settings that concern HCopy's input and output files, rather than its analysis."""

    sourcekind: Literal["WAVEFORM", "ANON"] = option("WAVEFORM", "sources must be audio")
    sourceformat: Literal["HTK", "WAV", "WAVE", "NIST", "AIFF", "SUNAU8", "NOHEAD"] = option(
        "HTK", "NOHEAD is raw 16-bit audio; any other format is known by its header"
    )
    sourcerate: float = option(0.0, "sample period in 100 ns; NOHEAD needs it", least=0)
    byteorder: str = option("VAX", "of NOHEAD audio: VAX is little-endian, all else big-endian")
    stereomode: Literal["LEFT", "RIGHT", "ANY"] = option(
        "ANY", "the channel of stereo audio; ANY is whichever has the speech"
    )
    targetformat: Literal["HTK"] = option("HTK", "the format of feature files")
    savecompressed: bool = option(False, "write 16-bit integers, as _C does")
    savewithcrc: bool = option(True, "append a checksum, as _K does")
    naturalreadorder: bool = option(False, "no effect: headers and BYTEORDER give the order")
    naturalwriteorder: Literal["F", "FALSE"] = option("F", "files are always big-endian")
    trace: int = option(0, "no effect")

    @property
    def headerless(self) -> Headerless | None:
        if self.sourceformat != "NOHEAD":
            return None
        if not self.sourcerate:
            raise SonorantError("SOURCEFORMAT = NOHEAD needs SOURCERATE, such as 625 for 16 kHz.")
        return Headerless(round(TICKS / self.sourcerate), self.byteorder != "VAX")

    def check_rate(self, rate: int, name: str) -> None:
        if self.sourcerate and abs(TICKS / rate - self.sourcerate) >= 1:
            raise SonorantError(
                f"{name} is sampled at {rate} Hz, but SOURCERATE means "
                f"{TICKS / self.sourcerate:.0f} Hz. Correct or remove SOURCERATE."
            )

    def stored_kind(self, target: str) -> ParameterKind:
        kind = ParameterKind.parse(target)
        flags = {"C": self.savecompressed, "K": self.savewithcrc}
        storage = {qualifier for qualifier, is_set in flags.items() if is_set}
        return ParameterKind(kind.base, kind.qualifiers | storage)


def hcopy_front_end(path: Path) -> tuple[HtkFeatures, HtkFiles]:
    """Return the analysis and the files that a configuration describes."""
    settings = read_htk_config(path)
    analysis, files = HtkFeatures(), HtkFiles()
    known = [key.upper() for plugin in (analysis, files) for key, _, _ in describe(plugin)]
    try:
        if unknown := [key.upper() for key in settings if key.upper() not in known]:
            raise SonorantError(f"{unknown[0]} is not implemented. {suggestion(unknown[0], known)}")
        if missing := [key for key in ("targetkind", "targetrate") if key not in settings]:
            raise SonorantError(f"{missing[0].upper()} has no default in HTK. Set it.")
        return apply_settings(analysis, settings), apply_settings(files, settings)
    except SonorantError as error:
        raise SonorantError(f"{path}: {error}") from error
