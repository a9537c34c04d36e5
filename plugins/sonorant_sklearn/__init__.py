"""Any scikit-learn estimator as the segment classifier or the inversion regressor."""

from sonorant import Register, hookimpl


@hookimpl
def register_plugins(register: Register) -> None:
    register("command", "store-estimators", "sonorant_sklearn.storage")
    register("classifier", "sklearn", "sonorant_sklearn.adapters:Classifier")
    register("regressor", "sklearn", "sonorant_sklearn.adapters:Regressor")
    register("stored", "sklearn-classifier", "sonorant_sklearn.adapters:FittedClassifier")
    register("stored", "sklearn-regressor", "sonorant_sklearn.adapters:FittedRegressor")
    register("stored", "sklearn-classes", "sonorant_sklearn.format_1:classifier")
    register("stored", "sklearn-channels", "sonorant_sklearn.format_1:regressor")
