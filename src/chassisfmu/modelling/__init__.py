"""The language that models are written in. A model's file needs nothing else."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from chassisfmu.modelling.maths import (
    Scalar,
    acos,
    asin,
    atan,
    atan2,
    clip,
    cos,
    differentiated,
    exp,
    floor,
    interp,
    log,
    maximum,
    minimum,
    sign,
    sin,
    solve,
    sqrt,
    tan,
    tanh,
    where,
)
from chassisfmu.modelling.parts import Part
from chassisfmu.modelling.roles import Motion, Roles
from chassisfmu.modelling.variables import (
    Breakpoints,
    Bus,
    Constant,
    Data,
    Held,
    Input,
    Layout,
    Names,
    Option,
    Output,
    Parameter,
    Period,
    State,
    Table,
)

if TYPE_CHECKING:
    from chassisfmu.fmi.python.model import Model

__all__ = [
    "Breakpoints",
    "Bus",
    "Constant",
    "Data",
    "Held",
    "Input",
    "Layout",
    "Model",
    "Motion",
    "Names",
    "Option",
    "Output",
    "Parameter",
    "Part",
    "Period",
    "Roles",
    "Scalar",
    "State",
    "Table",
    "acos",
    "asin",
    "atan",
    "atan2",
    "clip",
    "cos",
    "differentiated",
    "exp",
    "floor",
    "interp",
    "log",
    "maximum",
    "minimum",
    "sign",
    "sin",
    "solve",
    "sqrt",
    "tan",
    "tanh",
    "where",
]


def __getattr__(name: str) -> Any:
    """`Model` is a pythonfmu slave too, so it lives above the tracer, which itself needs this language."""
    if name != "Model":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("chassisfmu.fmi.python.model").Model
