"""A quantity of the left wheel over travel and steering, from columns or from a grid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chassisfmu.errors import InputError
from chassisfmu.files import Column, DataTable
from chassisfmu.files.cells import looks_numeric
from chassisfmu.files.limits import check_count
from chassisfmu.files.titles import split_title, words
from chassisfmu.files.units import converts
from chassisfmu.vehicle import schema
from chassisfmu.vehicle.curves.columns import (
    STEER,
    TRAVEL,
    ColumnKind,
    EntryTable,
    GivenPoints,
    is_right_wheels,
    left_wheels,
)
from chassisfmu.vehicle.curves.curve import ENDLESS, Curve, Ends, Vector, interpolate, overlap, union
from chassisfmu.vehicle.curves.elements import TRAVEL_REACH

MAX_STEER_ANGLES = 1000
ANGLE_NAMES = {"camber": ("camber",), "caster": ("caster", "castor"), "toe": ("toe",)}
ANGLE_WORDS = [word for names in ANGLE_NAMES.values() for word in names]
_MAX_STEER = 1.6  # rad


@dataclass(frozen=True)
class SteerMap:
    """One curve over travel for each steering angle."""

    steer: Vector
    curves: tuple[Curve, ...]
    points: tuple[Curve, ...] = ()  # the user's, for each steering angle

    @classmethod
    def line(cls, static: float, rate: float) -> "SteerMap":
        return cls(np.zeros(1), (Curve.line(rate, TRAVEL_REACH, static),))

    @cached_property
    def travel_ends(self) -> Ends:
        """The travel that every sweep covers."""
        return overlap(*(sweep.ends for sweep in self.points))

    @property
    def steer_ends(self) -> Ends:
        return (float(self.steer[0]), float(self.steer[-1])) if len(self.steer) > 1 else ENDLESS

    def __call__(self, travel: ArrayLike, steer: ArrayLike) -> Vector:
        """Return the angle on the grid of travel × steer."""
        return interpolate(self.steer, np.array([curve(travel) for curve in self.curves]), steer).T


@dataclass(frozen=True)
class Samples:
    source: EntryTable
    travel: Vector
    steer: Vector
    values: Vector
    rows: NDArray[np.int64]


def read_samples(
    source: EntryTable, kind: ColumnKind, entry: schema.KinematicsEntry, candidates: Sequence[Column] = ()
) -> Samples:
    refuse_a_damaged_grid(source.table)
    if is_grid(source.table):
        return _grid_samples(source, kind, entry)
    value_column = source.choose(
        kind, left_wheels(list(candidates) or source.candidates(kind) or _plain_angles(source.table))
    )

    def others(kind: ColumnKind) -> list[Column]:
        found = [column for column in source.candidates(kind) if column is not value_column]
        named_otherwise = source.table.mentioning(ANGLE_WORDS)
        named_otherwise += [source.table.column(key) for key in source.entry.columns.values()]
        return found if kind.key in source.entry.columns else [c for c in found if c not in named_otherwise]

    steers = left_wheels(others(STEER))
    travels = left_wheels([column for column in others(TRAVEL) if column not in steers])
    travel = source.wheel_travel(travels)
    steer = _steer(source, source.choose(STEER, steers), entry) if steers else np.zeros_like(travel)
    source.refuse_if_named(kind, value_column, {"total", "sum"}, "one wheel's")
    if steer.any() and is_right_wheels(value_column) and "steer" not in source.entry.signs:
        raise InputError(
            f"{value_column.source}, {value_column.label}: seems to be the right wheel's; to mirror it add "
            "signs.steer = -1, or signs.steer = 1 if the file counts steering to the left as positive"
        )
    return Samples(source, travel, steer, source.values(kind, value_column), source.table.rows)


def by_steer(samples: Samples) -> tuple[Vector, list[GivenPoints]]:
    """Return the steering angles, and a sweep of travel at each."""
    source, steer = samples.source, union(samples.steer)
    check_count(source.table.source, len(steer), MAX_STEER_ANGLES, "steering angles")
    group = np.searchsorted((steer[1:] + steer[:-1]) / 2, samples.steer)
    sweeps = [
        source.points(samples.travel[member], samples.values[member], samples.rows[member], least=1)
        for member in (group == index for index in range(len(steer)))
    ]
    lonely = [sweep for sweep in sweeps if len(sweep.x) == 1]
    if lonely and len(union(samples.travel)) > 1:
        raise InputError(
            f"{lonely[0].row(0)}: no other row has this steering angle; "
            'give a sweep of travel for each steering angle or, if that column is the toe, add columns.toe = "NAME"'
        )
    return steer, sweeps


def refuse_a_damaged_grid(table: DataTable) -> None:
    """With a cell that is no number, a grid's first row is taken for a title."""
    title = table.notes[-1] if table.notes and not table.has_header else ""
    if "\\" in title and set(STEER.words) & set(words(title)):
        raise InputError(
            f"{table.source}: the grid's first row must hold plain numbers, one for each column: {title!r}"
        )


def is_grid(table: DataTable) -> bool:
    return len(table.columns) > 2 and all(looks_numeric(column.title) for column in table.columns[1:])


def _plain_angles(table: DataTable) -> list[Column]:
    """Return the columns that are called an angle, and not some other one."""
    others = table.mentioning([*STEER.words, "roll", *ANGLE_WORDS])
    return [column for column in table.mentioning(["angle"]) if column not in others]


def _grid_samples(source: EntryTable, kind: ColumnKind, entry: schema.KinematicsEntry) -> Samples:
    """The corner cell, such as "travel [mm] \\ steer [deg]", names the axis down the rows and then the one across."""
    first, *columns = source.table.columns
    parts = [part.strip() for part in re.split(r"[\\/|:]|\s(?:vs\.?|by|x)\s", first.title)]
    axes = [split_title(part) for part in parts[-2:]]
    is_steer = [bool(set(STEER.words) & set(words(name))) for name, _ in axes]
    if sorted(is_steer) != [False, True]:
        raise InputError(
            f"{source.table.source}: a grid's corner cell must name the axis down the rows and then the one "
            f"across, like 'travel [mm] \\ steer [deg]', not {first.title!r}"
        )
    try:
        across = np.array([float(column.title.replace(",", ".").replace("−", "-")) for column in columns])
    except ValueError:
        raise InputError(f"{source.table.source}: the grid's first row must hold plain numbers") from None
    rows = np.tile(source.table.rows, len(columns))
    numbers = (np.tile(first.numbers, len(columns)), np.repeat(across, len(first.numbers)))
    down, along = (
        replace(first, title=title, name=name, unit=unit, numbers=values, rows=rows)
        for title, (name, unit), values in zip(parts[-2:], axes, numbers, strict=True)
    )
    steer_column, travel_column = (down, along) if is_steer[0] else (along, down)

    captions = (*parts[:-2], *source.table.notes, re.sub(r"\.\w+$|'$", "", source.table.source[-60:]))
    units = [unit for caption in captions if (unit := split_title(caption)[1]) and converts(unit, "rad")]
    # A caption such as "Toe-out" names every column, unless it is a note that states a sign.
    sheet = source.table.source.partition(", sheet ")[2].strip("'")
    names = [split_title(text)[0] for text in (sheet, *captions[:-1]) if not (kind.sense and kind.sense.stated(text))]
    name = next((name for name in names if kind.words[0] in words(name)), "")
    angle = [source.values(kind, replace(column, name=name, unit=units[0] if units else None)) for column in columns]
    travel = source.values(TRAVEL, travel_column)
    return Samples(source, travel, _steer(source, steer_column, entry), np.concatenate(angle), rows)


def _steer(source: EntryTable, column: Column, entry: schema.KinematicsEntry) -> Vector:
    """Return the wheel's steering angle, from itself, the rack's travel or the steering wheel's angle."""
    if not column.values("", stated="").any():
        return column.numbers
    where = f"{column.source}, {column.label}"
    if converts(source.entry.units.get("steer") or column.unit or "", "m"):
        if entry.steer_per_rack_travel is None:
            raise InputError(
                f'{where}: is a rack travel; add its gearing to kinematics, like steer_per_rack_travel = "0.4 deg/mm"'
            )
        steer = source.values(replace(STEER, unit="m", usual_unit="mm"), column) * entry.steer_per_rack_travel
    else:
        steer = source.values(STEER, column) / (entry.steering_ratio or 1)
        if entry.steer_per_rack_travel:
            kinematics = source.place.partition(".kinematics")[0] + ".kinematics"
            source.remarks.idle_keys[f"{kinematics}.steer_per_rack_travel"] = f"{where} is an angle"
    at_hand_wheel = re.search(r"(?i)(steer(ing)?|hand)[ _]?wheel|^swa", column.name) and entry.steering_ratio is None
    if at_hand_wheel or np.abs(steer).max() > _MAX_STEER:
        raise InputError(
            f"{where}: is not the road wheel's angle; add its gearing to kinematics, like steering_ratio = 16"
        )
    return steer
