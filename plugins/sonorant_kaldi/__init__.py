"""Imports Kaldi's GMM-HMM systems, and exports ours for Kaldi."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "read-lang", "sonorant_kaldi.lang_reading:Lang")
    register("exchange", "kaldi", "sonorant_kaldi.exchange:KaldiExchange")
    register("export", "kaldi", "sonorant_kaldi.result_export:KaldiExport")
