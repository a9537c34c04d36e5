"""Recognisers: the steps that train them, the systems that list those steps, and decoding.

`systems.py` shows the order of training, and `steps.py` has each step. What training returns is an
`HmmRecogniser`, in `recogniser.py`.
"""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("system", "mono", "sonorant_systems.systems:Mono")
    register("system", "tri", "sonorant_systems.systems:Tri")
    register("system", "sat", "sonorant_systems.systems:Sat")
    register("system", "tri-svm", "sonorant_systems.systems:TriSvmAlone")
    register("system", "tri+svm", "sonorant_systems.systems:TriSvm")
    register("system", "sat+svm", "sonorant_systems.systems:SatSvm")
    register("system", "best", "sonorant_systems.systems:Best")
    register("system", "neural", "sonorant_systems.systems:Neural")
    register("system", "hmmlearn", "sonorant_systems.systems:Hmmlearn")
    register("auditor", "clean-up", "sonorant_systems.audit:CleanUp")
    register("command", "adapt-acoustics", "sonorant_systems.adapted_acoustics:adapted_recogniser")
    register("command", "for-speaker", "sonorant_systems.speakers:for_speaker")
    register("command", "interruptions", "sonorant_systems.interruptions:Interruptions")
    register("command", "live-search", "sonorant_systems.live_search:HmmLiveSearch")
    register("stored", "recogniser", "sonorant_systems.recogniser:HmmRecogniser")
    register("stored", "acoustics", "sonorant_systems.acoustics:Acoustics")
    register("stored", "adaptation", "sonorant_systems.acoustics:Adaptation")
    register("stored", "given-scores", "sonorant_systems.acoustics:GivenScores")
    register("stored", "compiled-language", "sonorant_systems.search:CompiledLanguage")
    register("stored", "search-options", "sonorant_systems.search:SearchOptions")
    register("stored", "ranking", "sonorant_systems.ranking:Ranking")
    register("stored", "rejection", "sonorant_systems.decoding:Rejection")
    register("stored", "segment-rescorer", "sonorant_systems.rescorer:SegmentRescorer")
    register("stored", "segment-learner", "sonorant_systems.svm_training:SegmentLearner")
    register("stored", "word-svms", "sonorant_systems.word_svms:WordSvms")
    register("stored", "word-learner", "sonorant_systems.svm_training:WordLearner")
