"""A table of numbers with named columns, whatever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files.cells import Texts
from chassisfmu.files.titles import folded, words
from chassisfmu.files.units import UnitError, factor, is_usual_unit


@dataclass(frozen=True, eq=False)
class Column:
    """One column. A cell that is no number matters only once the column is used."""

    source: str
    position: int  # from 1
    title: str  # as written; empty in a file without a header
    name: str  # the title without its unit
    unit: str | None
    numbers: NDArray[np.float64]  # as written; NaN where a cell holds no number
    rows: NDArray[np.int64]  # each number's row in the file, from 1
    fault: tuple[int, str] | None = None  # the first cell that is neither a number nor empty: row, cause
    texts: Texts | None = None  # the cells as written, where there is such a fault
    padding: int = 0  # the rows at its end that only a longer vector of its file has

    @property
    def label(self) -> str:
        return f"column {self.title!r}" if self.title else f"column {self.position}"

    def values(
        self, unit: str, stated: str | None = None, *, how_to_state: str = "", allow_empty: bool = False
    ) -> NDArray[np.float64]:
        """Return the numbers in `unit`, from the `stated` unit or else the header's.

        With neither, that is an error (unless `unit` is "" or "1"), and `how_to_state` ends its message.
        Empty cells are an error, or NaN with `allow_empty`.
        """
        self.check_numbers(allow_empty)
        if not isinstance(stated, str | None):
            raise InputError(f"{self.source}, {self.label}: a unit is a text, like {unit!r}, and not {stated!r:.60}")
        given = stated if stated is not None else self.unit
        advice = how_to_state or f"write it in the header, like '{self.name or 'name'} [{unit}]' or whichever it is"
        if given is None and unit not in ("", "1"):
            raise InputError(f"{self.source}, {self.label}: has no unit; {advice}")
        try:
            with np.errstate(over="ignore"):
                converted = self.numbers * factor(given or "", unit)
        except UnitError as error:
            if given == self.unit and is_usual_unit(given or ""):
                advice = "it measures something else, so choose another column"
            raise InputError(f"{self.source}, {self.label}: {error}; {advice}") from None
        if np.isinf(converted).any():
            row = self.rows[np.isinf(converted).argmax()]
            raise InputError(f"{self.source}, row {row}, {self.label}: the number is not finite")
        return converted

    def check_numbers(self, allow_empty: bool = False) -> None:
        if self.fault:
            raise InputError(f"{self.source}, row {self.fault[0]}, {self.label}: {self.fault[1]}")
        empty = np.isnan(self.numbers)
        if empty.all():
            raise InputError(f"{self.source}, {self.label}: holds no numbers")
        if empty.any() and not allow_empty:
            raise InputError(f"{self.source}, row {self.rows[empty.argmax()]}, {self.label}: the number is missing")


@dataclass(frozen=True, eq=False)
class DataTable:
    """Columns of equal length, in the file's order. Empty rows are left out."""

    source: str  # the file, and its sheet, as messages name them
    columns: tuple[Column, ...]
    rows: NDArray[np.int64]
    notes: tuple[str, ...] = ()  # the lines above the header

    @property
    def has_header(self) -> bool:
        return any(column.title for column in self.columns)

    def column(self, key: str | int) -> Column:
        """Return the column that a user named: by title, with or without its unit, or by position from 1."""
        if isinstance(key, int | np.integer):
            if not 1 <= key <= len(self.columns):
                raise InputError(f"{self.source}: has no column {key}; they count from 1 to {len(self.columns)}")
            return self.columns[key - 1]
        if not isinstance(key, str):
            raise InputError(f"{self.source}: a column goes by its title or its position from 1, not by {key!r:.60}")
        return self.require(key)

    def find(self, *names: str) -> Column | None:
        """Return the column with the first of these names that occurs, or None.

        Letter case, spaces and punctuation count only where two columns differ in nothing else.
        """
        for name in names:
            for spell in (str, folded):
                found = [
                    column
                    for column in self.columns
                    if spell(name) and spell(name) in (spell(column.title), spell(column.name))
                ]
                if len(found) > 1:
                    positions = " and ".join(str(column.position) for column in found)
                    raise InputError(f"{self.source}: columns {positions} are each named {name!r}; give its position")
                if found:
                    return found[0]
        return None

    def require(self, *names: str) -> Column:
        """Like `find`, but a missing column is an error."""
        found = self.find(*names)
        if found:
            return found
        if not self.has_header:
            raise InputError(f"{self.source}: has no header, so no column {names[0]!r}; give its position, from 1")
        known = [column.name for column in self.columns if column.name]
        raise InputError(f"{self.source}: has no column {names[0]!r}; {suggestion(names[0], known)}")

    def mentioning(self, any_of: Sequence[str]) -> list[Column]:
        """Return the columns whose name holds one of these lower-case words ("force" in "DamperForce")."""
        return [
            column
            for column in self.columns
            if any(word in words(column.name) or (len(word) > 4 and word in folded(column.name)) for word in any_of)
        ]
