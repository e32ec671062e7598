"""The CSV that results and sweeps are saved as: one header of "name [unit]" titles, then the rows."""

import csv
import io
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files import delimited
from chassisfmu.storage import replacing

if TYPE_CHECKING:
    import pandas

# A spreadsheet runs a cell that starts with one of these. An apostrophe before it keeps it text.
_NEEDS_GUARD = re.compile(r"\s*[=+\-@]|'")
_TITLE = re.compile(r"(.*) \[([^\[\]]*)\]", re.DOTALL)
_OTHER_FORMATS = (".xlsx", ".xls", ".mat", ".npz", ".parquet", ".fmu", ".toml", ".py", ".png", ".svg", ".pdf")


def title(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit or _TITLE.fullmatch(name) else name


def split_title(text: str) -> tuple[str, str]:
    found = _TITLE.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def line(cells: Iterable[object]) -> str:
    """Return one row, on one line. Numbers keep every digit, and None is an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(_guarded(cell) if isinstance(cell, str) else cell for cell in cells)
    return text.getvalue()


def cells(text: str) -> list[str]:
    """The inverse of `line`, with numbers left as text."""
    return [cell.removeprefix("'") for cell in next(csv.reader([text]), [])]


def data_frame(columns: Mapping[str, np.ndarray], index: str, units: Mapping[str, str]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError('a DataFrame needs pandas; run: pip install "chassisfmu[pandas]"') from None
    frame = pandas.DataFrame(columns).set_index(index)
    frame.attrs["units"] = dict(units)
    return frame


def check_name(path: str | os.PathLike[str]) -> None:
    if Path(path).suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{path}: the table is written as CSV, so end its name in .csv")


def write_columns(path: str | os.PathLike[str], columns: Mapping[str, np.ndarray]) -> None:
    check_name(path)
    with replacing(Path(path)) as partial, partial.open("wb") as file:
        file.write(line(columns).encode())
        delimited.write_columns(file, list(columns.values()))


def _guarded(text: str) -> str:
    text = " ".join(text.splitlines())
    return f"'{text}" if _NEEDS_GUARD.match(text) else text
