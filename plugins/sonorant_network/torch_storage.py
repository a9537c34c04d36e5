"""Takes a torch module apart into plain values and arrays, and builds it again.

As in scikit-learn, each argument of the constructor is read from the attribute of the same name.
Only a model that holds something of torch's imports this module.
"""

import inspect
from typing import Any

import torch

from sonorant.data import Array
from sonorant.errors import SonorantError

_NUMPY_LACKS = (torch.bfloat16,)


def tensor_parts(tensor: Any) -> tuple[Array, str]:
    """Return the tensor's values, wherever it lives, and the name of its type."""
    values = tensor.float() if tensor.dtype in _NUMPY_LACKS else tensor
    return values.numpy(force=True), str(tensor.dtype).removeprefix("torch.")


def built_tensor(values: Array, dtype: str) -> Any:
    return torch.tensor(values, dtype=vars(torch)[dtype])


def standard_layer(name: str) -> Any:
    """Return the module class of this name in torch.nn, or None."""
    layer = vars(torch.nn).get(name)
    return layer if isinstance(layer, type) and issubclass(layer, torch.nn.Module) else None


def module_parts(module: Any) -> dict[str, Any]:
    """Return the keyword arguments from which `built_module` makes a copy."""
    return {
        "arguments": _constructor_arguments(module),
        "state": dict(module.state_dict()),
        "training": {name: part.training for name, part in module.named_modules()},
    }


def built_module(
    cls: Any, arguments: dict[str, Any], state: dict[str, Any], training: dict[str, bool]
) -> Any:
    """Return a module on the CPU. The random weights that it starts with disturb no other draws."""
    if not issubclass(cls, torch.nn.Module):
        raise TypeError(f"{cls.__name__} is not a torch module")
    try:
        with torch.random.fork_rng(devices=[]):
            module = _sequential(**arguments) if cls is torch.nn.Sequential else cls(**arguments)
        module.load_state_dict(state, assign=True)
        for name, is_training in training.items():
            module.get_submodule(name).training = is_training
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        cause = " ".join(str(error).split())[:200]
        remedy = _remedy(cls, "make all of its layers, and keep each argument unchanged")
        raise SonorantError(f"{cls.__name__} cannot be built again ({cause}). {remedy}") from error
    return module


def _constructor_arguments(module: Any) -> dict[str, Any]:
    cls = type(module)
    if cls is torch.nn.Sequential:
        # named_children would skip a layer that is used twice.
        parts = module.named_modules(remove_duplicate=False)
        return {"layers": {name: part for name, part in parts if name and "." not in name}}
    is_standard = standard_layer(cls.__name__) is cls
    arguments = {}
    for name, parameter in inspect.signature(cls).parameters.items():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_variadic or (is_standard and name in ("device", "dtype")):
            continue
        try:
            value = getattr(module, name)
        except AttributeError as error:
            remedy = _remedy(cls, f"have self.{name} = {name}")
            raise SonorantError(
                f"{cls.__name__} cannot be saved, since it does not keep '{name}'. {remedy}"
            ) from error
        # torch's layers take a flag called bias, and keep the parameter or None under that name.
        is_flag = is_standard and name == "bias" and not isinstance(value, bool)
        arguments[name] = value is not None if is_flag else value
    return arguments


def _remedy(cls: type, duty: str) -> str:
    if standard_layer(cls.__name__) is cls:
        return "Make it in the constructor of a module class of your own."
    return f"Its constructor must {duty}."


def _sequential(layers: dict[str, Any]) -> Any:
    module = torch.nn.Sequential()
    for name, layer in layers.items():
        module.add_module(name, layer)
    return module
