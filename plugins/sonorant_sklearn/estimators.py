"""Makes an estimator from the text of a constructor call, without running that text as code."""

import ast
from functools import cache
from typing import Any

from sklearn.utils import all_estimators

from sonorant.errors import SonorantError, suggestion


def parse_estimator(text: str) -> Any:
    """Return the estimator that a name or a constructor call gives, with its draws seeded."""
    try:
        node = ast.parse(text.strip(), mode="eval").body
        estimator = _value(node if isinstance(node, ast.Call) else ast.Call(node, [], []))
    except SonorantError:
        raise
    except (SyntaxError, ValueError, TypeError) as error:
        raise SonorantError(
            f"estimator={text} is not valid: {error}. Write it as SVC(C=2), with plain values."
        ) from error
    unseeded = (
        k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None
    )
    return estimator.set_params(**dict.fromkeys(unseeded, 0))


def _value(node: ast.expr) -> Any:
    if isinstance(node, ast.List | ast.Tuple):
        return (list if isinstance(node, ast.List) else tuple)(map(_value, node.elts))
    if not isinstance(node, ast.Call):
        return ast.literal_eval(node)
    name = ast.unparse(node.func).rpartition(".")[2]
    if name not in _classes():
        raise SonorantError(
            f"scikit-learn has no estimator '{name}'. {suggestion(name, _classes())}"
        )
    return _classes()[name](
        *map(_value, node.args), **{str(k.arg): _value(k.value) for k in node.keywords}
    )


@cache
def _classes() -> dict[str, Any]:
    return dict(all_estimators())
