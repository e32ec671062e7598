"""From cells of text to numbers, with either decimal mark."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from chassisfmu.errors import InputError

Row = tuple[int, list[str]]  # its number in the file, and its cells
Faults = dict[int, tuple[int, str]]  # by column index: row and cause

_GAP = "[ '’\u00a0\u202f]"  # noqa: RUF001
_NUMERIC = re.compile(
    rf"[-+−]?(?:\d{{1,3}}(?:(?:[.,]|{_GAP})\d{{3}})+(?:[.,]\d+)?|\d+(?:\.\d*|,\d+)?|[.,]\d+)(?:[eE][-+]?\d+)?"
)
_EITHER_MARK = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:(?:,|{_GAP})\d{{3}})+(?:\.\d*)?"),
    ",": re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:(?:\.|{_GAP})\d{{3}})+(?:,\d*)?"),
}
_MAX_NUMBER_LENGTH = 64


def looks_numeric(cell: str) -> bool:
    return len(cell) <= _MAX_NUMBER_LENGTH and _NUMERIC.fullmatch(cell) is not None


def decimal_mark(source: str, rows: Iterable[Row], point_is_safe: bool) -> str | None:
    """Return the decimal mark that the numbers show, or None if all are whole.

    "1,250" alone shows nothing, and neither does "1.250" unless `point_is_safe`.
    """
    doubtful = None
    for number, cells in rows:
        for cell in cells:
            if ("." in cell or "," in cell) and looks_numeric(cell):
                mark = cell[max(cell.rfind("."), cell.rfind(","))]
                if cell.count(mark) > 1:  # "1,250,000", or a date
                    continue
                if not _EITHER_MARK.fullmatch(cell):
                    return mark
                if not (mark == "." and point_is_safe):
                    doubtful = doubtful or (number, cell)
    if doubtful:
        raise InputError(
            f"{source}, row {doubtful[0]}: {doubtful[1]!r} may hold a decimal mark or a thousands separator; "
            'state which, with decimal = "," or decimal = ".", or save the numbers without separators'
        )
    return None


def to_numbers(rows: Sequence[Row], width: int, decimal: str, faults: Faults) -> NDArray[np.float64]:
    """Return the rows' numbers, NaN where there is none, and add each column's first bad cell to `faults`."""
    numbers = np.full((len(rows), width), np.nan)
    for index in range(width):
        cells = [row[index] if index < len(row) else "" for _, row in rows]
        try:
            numbers[:, index] = [_number(cell, decimal) for cell in cells]
        except ValueError:
            for position, cell in enumerate(cells):
                try:
                    numbers[position, index] = _number(cell, decimal)
                except ValueError:
                    mark = f" with the decimal mark {decimal!r}" if looks_numeric(cell) else ""
                    faults.setdefault(index, (rows[position][0], f"{cell[:40]!r} is not a number{mark}"))
                    break  # The column is of no use now.
    return numbers


def _number(cell: str, decimal: str) -> float:
    if not cell:
        return math.nan
    if "_" in cell:
        raise ValueError(cell)
    try:
        return float(cell if decimal == "." else cell.replace(".", "?").replace(",", "."))
    except ValueError:
        if "−" in cell:
            return _number(cell.replace("−", "-"), decimal)
        if not _GROUPED[decimal].fullmatch(cell):
            raise
        return float(re.sub(rf"[^-\d{decimal}]", "", cell).replace(",", "."))
