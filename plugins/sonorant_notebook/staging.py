"""Writes arguments that are in memory to temporary files, so that one reader serves both forms.

Each file has its argument's name, and messages name it without its folder.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

from sonorant.api.arrays import AnyLexicon, Data
from sonorant.errors import SonorantError
from sonorant_notebook.datasets import write_dataset
from sonorant_notebook.lexicons import write_any_lexicon

_WRITERS = {Data: write_dataset, AnyLexicon: write_any_lexicon}


@contextmanager
def staged_call(
    function: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any]
) -> Iterator[inspect.BoundArguments]:
    call = inspect.signature(function).bind(*args, **kwargs)
    writers = {
        name: write
        for name, value in call.arguments.items()
        for form, write in _WRITERS.items()
        if set(get_args(form)) <= set(get_args(call.signature.parameters[name].annotation))
        and not isinstance(value, str | os.PathLike | None)
    }
    if not writers:
        yield call
        return
    with TemporaryDirectory(prefix="sonorant-") as folder:
        try:
            for name, write in writers.items():
                write(Path(folder, name), call.arguments[name])
                call.arguments[name] = Path(folder, name)
            yield call
        except SonorantError as error:
            error.args = (str(error).replace(folder + os.sep, ""),)
            raise
