"""The bundled recipes: one script for each experiment, with its paper's tables beside it."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "report", "sonorant_recipes.experiments.record:write_report")
    register("recipe", "custom", "sonorant_recipes.custom:Custom")
    register("recipe", "an4", "sonorant_recipes.an4:An4")
    register("recipe", "alphadigits", "sonorant_recipes.alphadigits:Alphadigits")
    register("recipe", "switchboard", "sonorant_recipes.switchboard:Switchboard")
    register("recipe", "librispeech", "sonorant_recipes.librispeech:Librispeech")
    register("recipe", "deterding", "sonorant_recipes.deterding:Deterding")
    register("recipe", "mocha", "sonorant_recipes.mocha:Mocha")
    register("recipe", "english", "sonorant_recipes.english:English")
    register("corpus", "open-english", "sonorant_recipes.english_corpus:OpenEnglish")
    register("system", "dissertation", "sonorant_recipes.alphadigits:Dissertation")
    register("system", "dissertation-first", "sonorant_recipes.alphadigits:FirstSegmentation")
    register("system", "dissertation-own", "sonorant_recipes.alphadigits:OwnSegmentations")
    register("study", "margins", "sonorant_recipes.dissertation.figures:Margins")
    register("study", "posteriors", "sonorant_recipes.dissertation.figures:Posteriors")
    register("study", "proportions", "sonorant_recipes.dissertation.sweeps:Proportions")
    register("study", "kernels", "sonorant_recipes.dissertation.sweeps:Kernels")
    register("study", "word-classes", "sonorant_recipes.dissertation.errors:WordClasses")
    register("study", "factor", "sonorant_recipes.dissertation.sweeps:Factor")
    register("study", "oracles", "sonorant_recipes.dissertation.oracles:Oracles")
    register("study", "lattices", "sonorant_recipes.dissertation.lattices:LatticeOracles")
    register("study", "segmentation", "sonorant_recipes.dissertation.errors:SegmentationErrors")
    register("study", "future-work", "sonorant_recipes.dissertation.future:FutureWork")
    register("study", "clean-up", "sonorant_recipes.dissertation.cleanup:Mislabelled")
