"""What `storage` needs to save the objects of other libraries. Plugins supply it, as modules."""

from importlib.util import find_spec
from typing import Any, Protocol

from sonorant import registry
from sonorant.data import Array
from sonorant.errors import SonorantError


class EstimatorStorage(Protocol):
    """Turns a scikit-learn estimator into bytes and back. Its contents serve for a digest."""

    def estimator_bytes(self, estimator: Any) -> Array: ...
    def estimator_from_bytes(self, contents: Array) -> Any: ...
    def estimator_contents(self, value: Any) -> Any: ...


class TorchStorage(Protocol):
    """Takes tensors and modules apart into storable values, and builds them again from those."""

    def tensor_parts(self, tensor: Any) -> tuple[Array, str]: ...
    def built_tensor(self, values: Array, dtype: str) -> Any: ...
    def module_parts(self, module: Any) -> dict[str, Any]: ...
    def built_module(self, cls: Any, /, **parts: Any) -> Any: ...
    def standard_layer(self, name: str) -> Any: ...


def estimator_storage() -> EstimatorStorage:
    return registry.command("store-estimators")


def torch_storage() -> TorchStorage:
    if not find_spec("torch"):
        raise SonorantError("It holds a torch network. Run: pip install torch")
    return registry.command("store-torch")
