"""Hardpoints as teams keep them: inline or in a table, under their own names, in their own unit and axes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files import Column, DataTable, factor, read_table, to_si
from chassisfmu.files.limits import check_count
from chassisfmu.files.titles import folded, words
from chassisfmu.vehicle.curves.columns import curve_file
from chassisfmu.vehicle.curves.curve import Vector
from chassisfmu.vehicle.linkages.topologies import possible_points
from chassisfmu.vehicle.memo import parsed
from chassisfmu.vehicle.remarks import Remarks
from chassisfmu.vehicle.schema.hardpoints import COORDINATES, HardpointsSection

MAX_ROWS = 5000
TO_SAE = {"SAE": (1, 1, 1), "ISO": (1, -1, -1), "Adams": (-1, 1, -1)}

_COLUMN_WORDS = {"x": ("x", "longitudinal"), "y": ("y", "lateral"), "z": ("z", "vertical")}
# Points that may be left out, and the words in a row's name that suggest that they were meant.
_OPTIONAL = {
    "damper_body": ("damper", "shock"),
    "damper_wheel": ("damper", "shock"),
    "rod_outer": ("rocker", "bellcrank", "pushrod", "pullrod", "prod"),
    "link5_body": ("panhard",),
}
_MOST_LISTED = 12


class StatedPoints(NamedTuple):
    """In the file's own axes."""

    coordinates: dict[str, Vector]  # in `unit`
    unit: str

    def in_sae(self, axes: str) -> dict[str, Vector]:
        return {name: at * factor(self.unit, "m") * TO_SAE[axes] for name, at in self.coordinates.items()}


def read_points(entry: HardpointsSection, place: str, remarks: Remarks) -> StatedPoints:
    """Return the table's points, with the inline ones over them."""
    known = possible_points(entry.type)
    for key in ("points", "names"):
        if unknown := [name for name in getattr(entry, key) if name not in known]:
            raise InputError(
                *(f"{key}.{name}: a {entry.type} has no such point; {suggestion(name, known)}" for name in unknown)
            )
    points, unit = _from_table(entry, known, place, remarks) if entry.file is not None else ({}, entry.unit or "m")
    for name, stated in entry.points.items():
        if None in stated and name not in points:
            raise InputError(f"points.{name}: needs all of x, y and z, as no table gives that point")
        points[name] = np.array(
            [points[name][axis] if value is None else to_si(value, unit) for axis, value in enumerate(stated)]
        )
    return StatedPoints(points, unit)


def _from_table(entry: HardpointsSection, known: list[str], place: str, remarks: Remarks) -> StatedPoints:
    table = parsed(read_table, curve_file(entry.file or "", remarks), **entry.how_to_read)
    check_count(table.source, len(table.rows), MAX_ROWS, "rows")
    # A row that `names` gives to one point is not taken for another, whose name it happens to have.
    taken = {_plain(name) for name in entry.names.values()}
    wanted = {name: name for name in known if _plain(name) not in taken} | dict(entry.names)
    name_column = _name_column(table, entry, wanted)
    labels = _labels(name_column)
    columns = _coordinate_columns(table, entry, name_column)
    unit = _unit(columns, entry)
    values = np.column_stack([column.values(unit, column.unit or unit, allow_empty=True) for column in columns])

    points, used = {}, set()
    for name, label in wanted.items():
        rows = _rows_named(label, labels)
        if not rows and name in entry.names:
            raise InputError(f"names.{name}: {table.source} has no row {label!r}; {suggestion(label, labels)}")
        for row in rows:
            where = f"{table.source}, row {table.rows[row]}"
            if np.isnan(values[row]).any():
                raise InputError(f"{where}: {labels[row]!r} lacks its {COORDINATES[np.isnan(values[row]).argmax()]}")
            if (values[row] != values[rows[0]]).any():
                raise InputError(
                    f"{where}: {labels[row]!r} is in row {table.rows[rows[0]]} too, at another place; give each "
                    "axle and side a table of its own, or names of its own"
                )
            points[name] = values[row]
        used.update(rows)
    unused = [label for row, label in enumerate(labels) if row not in used and np.isfinite(values[row]).any()]
    _report_unused(unused, [name for name in known if name not in {*points, *entry.points}], entry, place, remarks)
    return StatedPoints(points, unit)


def _plain(name: str) -> str:
    return folded(name).replace("center", "centre")


def _rows_named(name: str, labels: list[str]) -> list[int]:
    """Letter case, spaces and punctuation count only where two rows differ in nothing else."""
    rows = [row for row, label in enumerate(labels) if label and _plain(label) == _plain(name)]
    return [row for row in rows if labels[row] == name] or rows


def _labels(column: Column) -> list[str]:
    if column.texts:
        return list(column.texts())
    return ["" if np.isnan(number) else f"{number:g}" for number in column.numbers]


def _name_column(table: DataTable, entry: HardpointsSection, wanted: Mapping[str, str]) -> Column:
    """Return the column of texts that names most of the points."""
    if "name" in entry.columns:
        return table.column(entry.columns["name"])
    texts = [column for column in table.columns if column.texts]
    if not texts:
        raise InputError(
            f"{table.source}: no column names the points; give each point a row, with its name, x, y and z. "
            "If they go by numbers, add columns.name = 1 or whichever it is"
        )
    plain = {_plain(label) for label in wanted.values()}
    return max(texts, key=lambda column: len(plain.intersection(map(_plain, _labels(column)))))


def _coordinate_columns(table: DataTable, entry: HardpointsSection, name_column: Column) -> list[Column]:
    others = [column for column in table.columns if column is not name_column]
    numeric = [column for column in others if np.isfinite(column.numbers).any()]
    columns = []
    for axis, key in enumerate(COORDINATES):
        if key in entry.columns:
            found = [table.column(entry.columns[key])]
        elif table.has_header:
            found = [column for column in table.mentioning(_COLUMN_WORDS[key]) if column in others]
        else:
            found = [numeric[axis]] if len(numeric) == len(COORDINATES) else []
        if len(found) != 1:
            cause = f"{' and '.join(c.label for c in found)} may each be" if found else "no column is named"
            raise InputError(f'{table.source}: {cause} {key}; add columns.{key} = "NAME", or its position from 1')
        columns += found
    if len(set(columns)) < len(columns):
        raise InputError(f"{table.source}: x, y and z need a column each; name them, like columns.x = 2")
    return columns


def _unit(columns: list[Column], entry: HardpointsSection) -> str:
    """Return the unit that the points are held in, which is that of the bare numbers."""
    for column in columns:
        column.values("m", column.unit or entry.unit, how_to_state='add unit = "mm" or the like', allow_empty=True)
        if column.unit and entry.unit and not np.isclose(factor(column.unit, "m"), factor(entry.unit, "m")):
            raise InputError(f'{column.source}, {column.label}: contradicts unit = "{entry.unit}"; leave that key out')
    return entry.unit or columns[0].unit or "m"


def _report_unused(
    labels: list[str], absent: list[str], entry: HardpointsSection, place: str, remarks: Remarks
) -> None:
    if not labels:
        return
    listed = ", ".join(map(repr, labels[:_MOST_LISTED])) + (", ..." if len(labels) > _MOST_LISTED else "")
    if "wheel_centre" in absent:
        raise InputError(
            f"{entry.file} has no row wheel_centre; say which of its rows is which point, like "
            f'names.wheel_centre = "NAME". Its other rows are {listed}'
        )
    remarks.assume(place, f"these rows of {entry.file} are not used: {listed}")
    other_axle = "rear" if place.startswith("axle.1.") else "front"  # One table may hold both.
    labels = [label for label in labels if words(label)[:1] != [other_axle]]
    for name in filter(_OPTIONAL.__contains__, absent):
        if meant := [label for label in labels if set(words(label)) & set(_OPTIONAL[name])]:
            remarks.warn(
                place,
                f"the linkage has no {name}, yet {entry.file} has the unused rows {', '.join(map(repr, meant[:4]))}; "
                f'if one is that point, add names.{name} = "NAME"',
            )
