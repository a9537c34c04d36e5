"""Speech to articulograph tracks: Toutios and Margaritis's method (2008), its peers, and more."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "ema-train", "sonorant_ema.training:train")
    register("command", "ema-predict", "sonorant_ema.prediction:predict_tracks")
    register("command", "ema-score", "sonorant_ema.scoring:score")
    register("command", "ema-read", "sonorant_ema.reading:read_session")
    register("command", "read-track", "sonorant_ema.reading:read_one_track")
    register("track-format", "csv", "sonorant_ema.formats.track_table:TrackTable")
    register("track-format", "est", "sonorant_ema.formats.est_track:EstTrack")
    register("track-format", "carstens", "sonorant_ema.formats.carstens:Carstens")
    register("track-format", "carstens-text", "sonorant_ema.formats.carstens:CarstensText")
    register("track-format", "microbeam", "sonorant_ema.formats.microbeam:Microbeam")
    register("track-format", "mview", "sonorant_ema.formats.mview:Mview")
    register("corpus", "mocha", "sonorant_ema.mocha:Mocha")
    register("inversion", "paper", "sonorant_ema.paper:Paper")
    register("inversion", "best", "sonorant_ema.best:Best")
    register("regressor", "gmm", "sonorant_ema.gmm:GmmMapping")
    register("regressor", "gmm-mlpg", "sonorant_ema.trajectory:GmmTrajectory")
    register("regressor", "tmdn", "sonorant_ema.trajectory:MdnTrajectory")
    register("regressor", "trajectory", "sonorant_ema.trajectory:Trajectory")
    register("smoother", "low-pass", "sonorant_ema.smoothing:LowPass")
    register("stored", "cut-offs", "sonorant_ema.smoothing:CutOffs")
    register("stored", "joint-gmm", "sonorant_ema.gmm:JointGmm")
    register("stored", "trajectory-generator", "sonorant_ema.trajectory:Generator")
    register("stored", "window", "sonorant_ema.window:Window")
    register("stored", "view", "sonorant_ema.mapping:View")
    register("stored", "mapping", "sonorant_ema.mapping:Mapping")
    register("stored", "phone-posteriors", "sonorant_ema.posteriors:PhonePosteriors")
    register("stored", "donor", "sonorant_ema.donors:Donor")
    register("stored", "donor-tracks", "sonorant_ema.donors:DonorTracks")
    register("stored", "ensemble", "sonorant_ema.ensemble:Ensemble")
