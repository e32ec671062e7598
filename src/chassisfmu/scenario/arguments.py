"""Numbers as users give them: in SI, as a text with a unit, or one for each element of an array."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError, naming
from chassisfmu.scenario.excitations import number
from chassisfmu.scenario.logs import Channel
from chassisfmu.scenario.signals import Points

Quantity = float | str
Speed = Quantity | Points | Callable[[float], float] | tuple[ArrayLike, ArrayLike] | np.ndarray | Channel


def per_element(value: object, count: int) -> list[object]:
    """Return a parameter's value for each element of its array. One value stands for all."""
    is_many = isinstance(value, list | tuple) or np.asarray(value).ndim > 0
    items = np.array(value, object).ravel().tolist() if is_many else [value] * count
    if len(items) != count:
        raise InputError(f"has {len(items)} values; give {count}, or one for all")
    return items


def quantity(name: str, value: Quantity | None, unit: str) -> float | None:
    with naming(name):
        converted = None if value is None else number(value, unit)
        if converted is not None and not math.isfinite(converted):
            raise InputError(f"{value} is not finite")
    return converted
