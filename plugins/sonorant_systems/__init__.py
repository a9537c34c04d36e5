"""Systems: which parts train and decode, and in what order."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("system", "mono", "sonorant_systems.hmm:Mono")
    register("system", "tri", "sonorant_systems.hmm:Tri")
    register("system", "sat", "sonorant_systems.hmm:Sat")
    register("system", "tri-svm", "sonorant_systems.hybrids:TriSvmAlone")
    register("system", "tri+svm", "sonorant_systems.hybrids:TriSvm")
    register("system", "sat+svm", "sonorant_systems.hybrids:SatSvm")
    register("system", "best", "sonorant_systems.best:Best")
    register("system", "hmmlearn", "sonorant_systems.hmm:Hmmlearn")
    register("study", "proportions", "sonorant_systems.talk.sweeps:Proportions")
    register("study", "kernels", "sonorant_systems.talk.sweeps:Kernels")
    register("study", "word-classes", "sonorant_systems.talk.errors:WordClasses")
    register("study", "factor", "sonorant_systems.talk.sweeps:Factor")
    register("study", "oracles", "sonorant_systems.talk.oracles:Oracles")
    register("study", "lattices", "sonorant_systems.talk.lattices:LatticeOracles")
    register("study", "segmentation", "sonorant_systems.talk.errors:SegmentationErrors")
    register("study", "future-work", "sonorant_systems.talk.future:FutureWork")
    register("study", "clean-up", "sonorant_systems.talk.cleanup:Mislabelled")
    register("exchange", "kaldi", "sonorant_systems.kaldi.exchange:KaldiExchange")
    register("stored", "given-scores", "sonorant_systems.acoustics:GivenScores")
    register("auditor", "clean-up", "sonorant_systems.audit:CleanUp")
    register("stored", "segment-learner", "sonorant_systems.segmental:SegmentLearner")
    register("stored", "acoustics", "sonorant_systems.acoustics:Acoustics")
    register("stored", "adaptation", "sonorant_systems.acoustics:Adaptation")
    register("stored", "recogniser", "sonorant_systems.recogniser:HmmRecogniser")
    register("stored", "segment-rescorer", "sonorant_systems.rescorer:SegmentRescorer")
