"""Support vector machines: the solver, its estimators, and segmental phone classifiers.

- The solver: start at `solver.py`, which states the problem. `smo.py` optimises one working set,
  `cache.py` keeps rows of the kernel matrix, and `lowrank.py` approximates that matrix instead.
  `pairwise.py` solves for each pair of classes, which share blocks of it in `pair_kernel.py`.
- Rescoring speech: `segments.py` makes a vector of each phone, `classifiers.py` scores it, and
  `calibration.py` turns the scores into posteriors.
- Other uses: `regressors.py` serves inversion, and `estimators.py` has scikit-learn's interface.
"""

from typing import TYPE_CHECKING, Any

from sonorant import Register, hookimpl

if TYPE_CHECKING:
    from sonorant_svm.estimators import SVC, SVR

__all__ = ["SVC", "SVR"]


@hookimpl
def register_plugins(register: Register) -> None:
    register("segments", "regions", "sonorant_svm.segments:Regions")
    register("classifier", "svc", "sonorant_svm.classifiers:OneAgainstAll")
    register("classifier", "svc-pairs", "sonorant_svm.classifiers:OneAgainstOne")
    register("classifier", "libsvm", "sonorant_svm.classifiers:Libsvm")
    register("calibrator", "sigmoid", "sonorant_svm.calibration:Sigmoid")
    register("calibrator", "softmax", "sonorant_svm.calibration:Softmax")
    register("calibrator", "bayes", "sonorant_svm.calibration:Bayes")
    register("regressor", "svr", "sonorant_svm.regressors:Svr")
    register("regressor", "ridge", "sonorant_svm.regressors:Ridge")
    register("stored", "kernel-regression", "sonorant_svm.regressors:KernelRegression")
    register("stored", "kernel", "sonorant_svm.kernels:Kernel")
    register("stored", "kernel-machine", "sonorant_svm.kernels:KernelMachine")
    register("stored", "scaled-machine", "sonorant_svm.classifiers:ScaledMachine")
    register("stored", "one-vs-one", "sonorant_svm.pairwise:OneVsOne")
    register("stored", "svc-estimator", "sonorant_svm.estimators:SVC")
    register("stored", "svr-estimator", "sonorant_svm.estimators:SVR")
    register("stored", "sigmoids", "sonorant_svm.calibration:Sigmoids")
    register("stored", "softmax", "sonorant_svm.calibration:SoftmaxCalibration")


def __getattr__(name: str) -> Any:
    """Import the estimators on first use, since they import scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module 'sonorant_svm' has no attribute '{name}'")
    from sonorant_svm import estimators

    return getattr(estimators, name)
