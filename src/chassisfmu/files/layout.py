"""Where a table starts among titles and metadata, and which rows name its columns and units."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, repeat, zip_longest

import numpy as np
from numpy.typing import NDArray

from chassisfmu.errors import InputError
from chassisfmu.files.cells import Cells, Row, looks_numeric
from chassisfmu.files.data_table import Column, DataTable
from chassisfmu.files.limits import MAX_COLUMNS, check_count
from chassisfmu.files.titles import bare_unit, is_unit_cell, split_title
from chassisfmu.files.units import is_usual_unit

HEAD_ROWS = 1000  # The layout is read from this many rows.
COMMENT = re.compile(r"(?:#(?![A-Z/0]+[!?]|N/A|NV\b|##)|%|//|\$-)+\s*|#+\s+|#+$")
_NO_VALUE = re.compile(r"(?i)#?n/?a|[-+]?nan|[-+]?inf|null|#\S+[!?]")
_NAMES_LABEL = re.compile(r"(?i)(channel|signal|variable|quantit(y|ie)|((channel|signal|variable) )?name)s?:?")
_LABELS = (_NAMES_LABEL, re.compile(r"(?i)units?:?"))  # in the first cell of a header's row
_MOST_HEADER_ROWS = 6


class NoNumbersError(InputError):
    """A file or sheet holds no table."""


@dataclass(frozen=True)
class TableLayout:
    first_row: int  # of the data, as numbered in the file
    width: int
    numeric: frozenset[int]  # the columns in which most rows have a number
    textual: frozenset[int]  # those with anything else in one of the first rows
    titles: list[str]
    units: list[str]
    notes: tuple[str, ...]

    def table(self, source: str, rows: NDArray[np.int64], contents: Sequence[Cells]) -> DataTable:
        columns = []
        titles, units = (chain(cells, repeat("")) for cells in (self.titles, self.units))
        for position, (cells, title, unit_cell) in enumerate(zip(contents, titles, units, strict=False), 1):
            name, own_unit = split_title(title)
            unit_below = bare_unit(unit_cell)
            unit = unit_below if unit_below not in ("", "-") else own_unit or unit_below or None
            columns.append(
                Column(
                    source, position, title, name, unit, cells.numbers, rows, cells.fault, cells.texts, cells.padding
                )
            )
        return DataTable(source, tuple(columns), rows, self.notes)

    def footer(self, last_rows: Sequence[Row]) -> int | None:
        """Return the number of the row with which the text below the data begins, if there is any.

        That is a closing line such as "End of data", or a heading after an empty row with no data under it.
        """
        first, is_closing = None, True
        for (above, _), (number, cells) in reversed(list(pairwise(last_rows))):
            if is_comment(cells):
                continue
            data_cells = [cell for index, cell in enumerate(cells) if cell and index in self.numeric]
            if data_cells and all(map(looks_numeric, data_cells)):
                break
            is_heading = not any(map(looks_numeric, cells))
            is_closing = is_closing and is_heading and sum(map(bool, cells)) == 1
            if is_closing or (is_heading and number > above + 1):
                first = number
        return first


def is_comment(cells: list[str]) -> bool:
    return COMMENT.match(cells[0]) is not None


def filled_width(cells: list[str]) -> int:
    return next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)


def find_layout(
    source: str, head: Sequence[Row], regroup: Callable[[Row, int], list[str]] | None = None
) -> TableLayout:
    """Read the layout from the first non-empty rows. `regroup` splits a row of text into so many titles."""
    head = _without_column_numbers(head)
    numeric = [
        frozenset(() if is_comment(cells) else (index for index, cell in enumerate(cells) if looks_numeric(cell)))
        for _, cells in head
    ]
    if not any(numeric):
        raise NoNumbersError(f"{source}: holds no rows of numbers")
    # Metadata such as "Rate;100" has one number a row, and may have more rows than a short curve.
    patterns = Counter(found for found in numeric if len(found) > 1) or Counter(filter(None, numeric))
    usual = max(reversed(patterns), key=patterns.__getitem__)
    first_full = next(index for index, found in enumerate(numeric) if found >= usual)
    width = max(usual) + 1

    def titles_of(index: int) -> list[str]:
        cells = regroup(head[index], width) if regroup else head[index][1]
        return [COMMENT.sub("", cells[0], count=1) if is_comment(cells) else cells[0], *cells[1:]] if cells else []

    def names_columns(index: int) -> bool:
        cells = [cell for cell in titles_of(index) if cell]
        enough = len(cells) >= min(2, len(usual)) or (cells and is_unit_cell(cells[0]))
        named = any(re.search(r"[^\W\d]|[°%]|^-$", cell) and not _NO_VALUE.fullmatch(cell) for cell in cells)
        return bool(enough and named and len(numeric[index]) * 2 < len(usual) and not numeric[index] & {min(usual)})

    def holds_names(index: int) -> bool:  # and is not a damaged row of numbers
        return names_columns(index) and not (numeric[index] and index and names_columns(index - 1))

    header = next((index for index in reversed(range(first_full)) if holds_names(index)), None)
    corner = first_full - 1
    if corner >= 0 and len(usual) > 2 and numeric[corner] == usual - {min(usual)}:
        cell = head[corner][1][min(usual)]
        if "\\" in cell or (cell and (header is None or sum(map(bool, titles_of(header))) < len(usual))):
            header = corner  # A grid: its corner cell names both axes.

    titles: list[str] = []
    units: list[str] = []
    if header is None:
        start = next(index for index, found in enumerate(numeric) if min(usual) in found)
        notes_end = start
    else:
        start, titles, notes_end = header + 1, titles_of(header), header
        while start < first_full and not numeric[start] and sum(map(bool, head[start][1])) < 2:
            start += 1
        if header != corner or not numeric[header]:
            top = header
            while top and header - top < _MOST_HEADER_ROWS - 1 and not numeric[top - 1]:
                top -= 1
            block = [titles_of(index) for index in range(top, header + 1)]
            at, titles, units = _names_and_units(block, filled_width(head[first_full][1]))
            notes_end = top + at
        if width > len(titles):
            raise InputError(
                f"{source}, row {head[first_full][0]}: has {width} cells, but the header in row "
                f"{head[notes_end][0]} has {len(titles)}; do the numbers hold the separator?"
            )
    width = max(width, filled_width(titles))
    if not regroup:
        widest = max(filled_width(cells) for _, cells in head[start:] if not is_comment(cells))
        width = max(width, min(widest, len(titles)))
    check_count(source, width, MAX_COLUMNS, "columns")
    notes = tuple(" ".join(filter(None, cells)) for _, cells in head[:notes_end])
    textual = frozenset(
        index
        for (_, cells), found in zip(head[start:], numeric[start:], strict=True)
        for index, cell in enumerate(cells)
        if cell and index not in found and cell.lower() != "nan" and not is_comment(cells)
    )
    return TableLayout(head[start][0], width, usual, textual, titles, units, notes)


def _without_column_numbers(head: Sequence[Row]) -> Sequence[Row]:
    """Leave out a row of the header that only counts the channels: 1, 2, 3."""
    for index, ((number, cells), (next_number, below)) in enumerate(pairwise(head[:-1])):
        filled = [cell for cell in cells if cell]
        if set(filled) == {str(count) for count in range(1, len(filled) + 1)}:
            has_text_below = len(filled) > 2 and not any(looks_numeric(c) or _NO_VALUE.fullmatch(c) for c in below)
            is_set_apart = next_number > number + 1 and head[index + 2][0] == next_number + 1
            lacks_time = not cells[0] and looks_numeric(below[0])
            is_under_units = index > 1 and _are_units(head[index - 1][1], head[index - 2][1])
            if (has_text_below and all(below[: len(filled)])) or (is_under_units and (is_set_apart or lacks_time)):
                return [*head[:index], *head[index + 1 :]]
        if len(filled) > 1 and all(map(looks_numeric, filled)):
            break
    return head


def _names_and_units(block: list[list[str]], data_width: int) -> tuple[int, list[str], list[str]]:
    """Return the index of the names among the rows of text that end a header, the names, and the units.

    Loggers add rows for each channel's source or data set, between the names and the units or below them.
    """
    labels = [row[0] if row else "" for row in block]
    named, with_units = ([at for at, cell in enumerate(labels) if label.fullmatch(cell)] for label in _LABELS)
    if named and with_units and filled_width(block[named[-1]]) >= data_width:
        skipped = filled_width(block[named[-1]]) == data_width + 1  # The data have no cell under the labels.
        return named[-1], block[named[-1]][skipped:], block[with_units[-1]][skipped:]

    last = len(block) - 1
    units_at = next((at for at in range(last, 0, -1) if _holds_units(block, at)), None)
    nearest = last if units_at is None else units_at - 1
    rivals = [nearest]
    while rivals[-1] and filled_width(block[rivals[-1] - 1]) == filled_width(block[nearest]):
        rivals.append(rivals[-1] - 1)

    def aptness(at: int) -> tuple[bool, bool]:
        cells = [cell for cell in block[at] if cell]
        states_units = sum(is_usual_unit(split_title(cell)[1] or "") for cell in cells) > 1
        return states_units, 2 * len(set(cells)) > filled_width(block[at]) + 1

    names_at = max(rivals, key=aptness)
    return names_at, block[names_at], [] if units_at is None else block[units_at]


def _holds_units(block: list[list[str]], at: int) -> bool:
    """Above the header's last row one unit is too few: that is metadata, such as "Force unit, N"."""
    is_enough = at == len(block) - 1 or sum(is_usual_unit(bare_unit(cell)) for cell in block[at]) > 1
    return is_enough and any(_are_units(block[at], above) for above in block[max(at - 2, 0) : at])


def _are_units(cells: list[str], above: list[str]) -> bool:
    filled = [(cell, name) for cell, name in zip_longest(cells, above, fillvalue="") if cell]
    return all(name for _, name in filled) and 2 * sum(is_unit_cell(cell) for cell, _ in filled) >= len(filled)
