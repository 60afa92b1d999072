"""Checking a control call's arguments against the annotations of the method that serves it."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from gazed.errors import GazedError


def checked(name: str, method: Callable[..., Any]) -> Callable[[Sequence[Any]], Any]:
    """A function that runs a method on a list of arguments, or raises `GazedError` if they do not fit.

    Args:
        name: The call's name, for the error.
        method: Each parameter has an annotation that msgspec understands, and may have a default.
    """
    fields = [
        (each.name, each.annotation, msgspec.NODEFAULT if each.default is each.empty else each.default)
        for each in inspect.signature(method).parameters.values()
    ]
    layout = msgspec.defstruct(name, fields, array_like=True, forbid_unknown_fields=True)

    def run(args: Sequence[Any]) -> Any:
        try:
            arguments = msgspec.convert(args, layout)
        except msgspec.ValidationError as error:
            raise GazedError(f"wrong arguments for {name}: {error}") from None
        return method(*msgspec.structs.astuple(arguments))

    return run
