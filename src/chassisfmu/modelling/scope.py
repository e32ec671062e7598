"""The `self` that a model's methods see while they are traced."""

import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from chassisfmu.errors import InputError
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.interface import Variable
from chassisfmu.modelling.maths import Scalar, Signal
from chassisfmu.modelling.variables import Index, Option, State, Table, element_name

if TYPE_CHECKING:
    from chassisfmu.modelling.model import Model


class Array:
    """An array variable, indexed from 1 as in the FMU: `WhlPz[i]`, `VehP[3, i]`, or a column `VehF[:, i]`."""

    def __init__(self, name: str, indices: Iterable[Index]) -> None:
        self._name = name
        self.elements: dict[Index, Any] = dict.fromkeys(indices)

    def __len__(self) -> int:
        return len(self.elements)

    def __iter__(self) -> Any:
        return iter([self[index] for index in self.elements])

    def __getitem__(self, key: Any) -> Any:
        indices, is_single = self._select(key)
        for index in indices:
            if self.elements[index] is None:
                raise InputError(f"{element_name(self._name, index)} is read before it is assigned")
        return self.elements[indices[0]] if is_single else [self.elements[index] for index in indices]

    def __setitem__(self, key: Any, value: Any) -> None:
        indices, is_single = self._select(key)
        self.elements.update(zip(indices, [value] if is_single else value, strict=True))

    def _select(self, key: Any) -> tuple[list[Index], bool]:
        parts = key if isinstance(key, tuple) else (key,)
        wanted: list[Any] = [
            None if isinstance(part, slice) and part == slice(None) else part.__index__() for part in parts
        ]
        if tuple(wanted) in self.elements:
            return [tuple(wanted)], True
        found = [
            index
            for index in self.elements
            if len(index) == len(wanted) and all(w in (None, i) for w, i in zip(wanted, index, strict=True))
        ]
        if not found:
            raise InputError(f"{self._name} has no element {list(parts)}; indices start at 1, as in the FMU")
        return found, False


def new_scope(
    configuration: Configuration, given: Iterable[tuple[Variable, Any]], extras: Mapping[str, Any]
) -> "Model":
    """Return a bare instance of the model whose attributes hold the given values."""
    scope: Any = object.__new__(configuration.model)
    vars(scope).update(extras, der=SimpleNamespace())
    layout = configuration.layout
    for name, declaration in configuration.model.declarations().items():
        bus, _, member = name.rpartition(".")
        owner = vars(scope).setdefault(bus, SimpleNamespace()) if bus else scope
        if isinstance(declaration, Option):
            setattr(owner, member, configuration.values[name])
        elif declaration.shape != () and not isinstance(declaration, Table):
            setattr(owner, member, Array(name, declaration.indices(layout)))
            if isinstance(declaration, State):
                setattr(scope.der, name, Array(f"der.{name}", declaration.indices(layout)))
    for variable, value in given:
        write(scope, variable, value)
    return scope


def _attributes(scope: Any, variable: Variable) -> tuple[dict[str, Any], str]:
    bus, _, member = variable.declared_as.rpartition(".")
    return vars(scope.der if variable.role == "derivative" else vars(scope)[bus] if bus else scope), member


def write(scope: "Model", variable: Variable, value: Any) -> None:
    attributes, name = _attributes(scope, variable)
    if variable.index:
        attributes[name][variable.index] = value
    else:
        attributes[name] = value


def read(scope: "Model", variable: Variable) -> Scalar | None:
    """Return the variable's value, or None if it has not been given one number or signal."""
    attributes, name = _attributes(scope, variable)
    value = attributes.get(name)
    if variable.index:
        value = value.elements[variable.index] if isinstance(value, Array) else None
    return (
        value if isinstance(value, Signal) or (hasattr(value, "__float__") and not getattr(value, "ndim", 0)) else None
    )


def blame(error: BaseException, files: Iterable[str]) -> InputError:
    """Restate an error of the user's code so that it names their innermost line."""
    own = {Path(file) for file in files}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in own]
    # NumPy wraps what a signal raised.
    cause = next((e for e in (error, error.__cause__, error.__context__) if isinstance(e, InputError)), None)
    message = str(cause) if cause else f"{type(error).__name__}: {error}"
    if not cause and "Signal" in message:
        message += "; use the functions of chassisfmu.modelling on signals"
    if not frames:
        return InputError(message)
    return InputError(f"{frames[-1].filename}, line {frames[-1].lineno}: {frames[-1].line}\n  {message}")
