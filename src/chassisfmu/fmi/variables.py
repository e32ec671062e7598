"""An FMU's variables, as a run knows them."""

from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    reference: int
    type: str  # Real, Integer, Boolean or String
    causality: str
    unit: str
    description: str
    is_continuous: bool
    is_settable: bool
    start: float | None  # of a Real
    limits: tuple[float, float]
