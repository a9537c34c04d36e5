"""GMM-HMM training, decision trees, LDA, MLLT and fMLLR."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("acoustic-model", "monophones", "sonorant_hmm.trainers:Monophones")
    register("acoustic-model", "triphones", "sonorant_hmm.trainers:Triphones")
    register("projection", "lda-mllt", "sonorant_hmm.projection:LdaMllt")
    register("adapter", "fmllr", "sonorant_hmm.fmllr:Fmllr")
    register("segments", "fisher", "sonorant_hmm.fisher:FisherScores")
    register("stored", "gmm-hmm", "sonorant.gmm:GmmHmm")
    register("stored", "mixtures", "sonorant.gmm:Mixtures")
    register("stored", "linear-transform", "sonorant.gmm:LinearTransform")
    register("command", "map-means", "sonorant_hmm.map_adaptation:map_means")
