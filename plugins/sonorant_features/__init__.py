"""MFCC, MF-PLP and filterbank features, and the transforms that follow them."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "features", "sonorant_features.command:write_features")
    register("features", "mfcc", "sonorant_features.extractors:Mfcc")
    register("features", "plp", "sonorant_features.extractors:Plp")
    register("features", "fbank", "sonorant_features.extractors:Filterbank")
    register("features", "kaldi-mfcc", "sonorant_features.kaldi:KaldiMfcc")
    register("features", "kaldi-plp", "sonorant_features.kaldi:KaldiPlp")
    register("features", "kaldi-fbank", "sonorant_features.kaldi:KaldiFilterbank")
    register("features", "htk", "sonorant_features.htk:HtkFeatures")
    register("features", "given", "sonorant_features.given:Given")
    register("transform", "cmvn", "sonorant_features.transforms:Normalise")
    register("transform", "deltas", "sonorant_features.transforms:Deltas")
    register("transform", "splice", "sonorant_features.transforms:Splice")
    register("command", "degraded-features", "sonorant_features.degraded:Degraded")
