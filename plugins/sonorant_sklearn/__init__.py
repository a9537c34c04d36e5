"""Any scikit-learn estimator as the segment classifier or the inversion regressor."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("classifier", "sklearn", "sonorant_sklearn.adapters:Classifier")
    register("regressor", "sklearn", "sonorant_sklearn.adapters:Regressor")
    register("stored", "sklearn-classes", "sonorant_sklearn.adapters:Classes")
    register("stored", "sklearn-channels", "sonorant_sklearn.adapters:Channels")
