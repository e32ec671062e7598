"""What logs and roads both ask of a table's first axis."""

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files import Column


def check_rising(column: Column, values: np.ndarray, strictly: bool = False) -> None:
    steps = np.diff(values)
    for index in np.flatnonzero(steps <= 0 if strictly else steps < 0)[:1]:
        raise InputError(
            f"{column.source}, row {column.rows[index + 1]}, {column.label}: "
            f"{column.numbers[index + 1]:.12g} is out of order after {column.numbers[index]:.12g}"
        )
