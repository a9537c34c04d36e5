"""One reader for each corpus. A reader's docstring says where to get its corpus."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("corpus", "custom", "sonorant_corpora.custom:Custom")
    register("corpus", "an4", "sonorant_corpora.an4:An4")
    register("corpus", "alphadigits", "sonorant_corpora.alphadigits:Alphadigits")
    register("corpus", "switchboard", "sonorant_corpora.switchboard:Switchboard")
    register("corpus", "librispeech", "sonorant_corpora.librispeech:Librispeech")
    register("corpus", "deterding", "sonorant_corpora.deterding:Deterding")
    register("corpus", "simulated", "sonorant_corpora.simulated:Simulated")
    register("command", "utterances", "sonorant_corpora.layouts:utterances")
    register("command", "is-manifest", "sonorant_corpora.layouts:is_manifest")
