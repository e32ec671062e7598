"""A model's variables as attributes: `self.z`, `self.WhlPz[i]`, `self.Info.Toe[i]`, `self.wheel[i].load`."""

import functools
import linecache
import sys
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from types import FrameType
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.modelling.maths import Signal
from chassisfmu.modelling.variables import Index, element_name

Key = SupportsIndex | slice | tuple[SupportsIndex | slice, ...]


class SourceLine(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}, line {self.number}: {linecache.getline(self.file, self.number).strip()}"


def source_line(frame: FrameType) -> SourceLine:
    """Return the line that this frame, or the nearest caller outside this module, is running."""
    while frame.f_code.co_filename == __file__ and frame.f_back:
        frame = frame.f_back
    return SourceLine(frame.f_code.co_filename, frame.f_lineno)


class Slot:
    """Where one scalar variable keeps its value. While it has a `refusal`, assigning to it raises that."""

    def __init__(self, name: str, value: Any = None, refusal: str = "") -> None:
        self.name, self.value, self.refusal = name, value, refusal
        self.assigned_at: SourceLine | None = None

    def get(self) -> Any:
        if self.value is None:
            raise InputError(f"{self.name} has no value yet; assign it before it is read")
        return self.value

    def set(self, value: Any) -> None:
        if self.refusal and value is not self.value:
            raise InputError(self.refusal)
        if not (isinstance(value, Signal) or (hasattr(value, "__float__") and not getattr(value, "ndim", 0))):
            found = f"has {len(value)}" if hasattr(value, "__len__") and not isinstance(value, str) else f"is {value!r}"
            raise InputError(f"{self.name} takes one number or signal, but the value {found}; pick one, or add them up")
        self.value, self.assigned_at = value, source_line(sys._getframe())


class Array:
    """An array variable, indexed from 1 as in the FMU: `WhlPz[i]`, `VehP[3, i]`, or a column `VehF[:, i]`.

    It has no arithmetic of its own, whose result would hide that it counts from 0. A selection with `:` is NumPy's.
    """

    def __init__(self, name: str, slots: Mapping[Index, Slot]) -> None:
        self._name, self._slots = name, slots
        self._whole = (slice(None),) * len(next(iter(slots), ()))

    def __len__(self) -> int:
        return len(self._slots)

    def __iter__(self) -> Iterator[Any]:
        return iter([slot.get() for slot in self._slots.values()])

    def __repr__(self) -> str:
        return repr(np.asarray(self).tolist())

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self[self._whole] if self._slots else np.empty(0, object)

    def __getitem__(self, key: Key) -> Any:
        slots, shape = self._select(key)
        values = [slot.get() for slot in slots]
        return np.array(values, object).reshape(shape) if shape else values[0]

    def __setitem__(self, key: Key, value: object) -> None:
        slots, shape = self._select(key)
        if not shape:
            slots[0].set(value)
            return
        given = np.array(value, object)
        if given.shape not in (shape, ()):
            raise InputError(
                f"this part of {self._name} has the shape {shape}, but the value has {given.shape}; "
                "give a value for each element, or one for all"
            )
        for slot, element in zip(slots, np.broadcast_to(given, shape).flat, strict=True):
            slot.set(element)

    def set(self, value: Any) -> None:
        if self._slots:
            self[self._whole] = value

    def _select(self, key: Key) -> tuple[list[Slot], tuple[int, ...]]:
        """Return the selected slots, and the shape that they form."""
        parts = key if isinstance(key, tuple) else (key,)
        if any(isinstance(part, slice) and part != slice(None) for part in parts):
            raise InputError(f"{self._name} takes no range; take one of self.{self._name}[:], which counts from 0")
        wanted: list[Any] = [None if isinstance(part, slice) else part.__index__() for part in parts]
        if tuple(wanted) in self._slots:
            return [self._slots[tuple(wanted)]], ()
        found = [
            index
            for index in self._slots
            if len(index) == len(wanted) and all(w in (None, i) for w, i in zip(wanted, index, strict=True))
        ]
        if not found and (self._slots or any(wanted)):
            asked = ", ".join(":" if part is None else str(part) for part in wanted)
            last = element_name(self._name, max(self._slots, default=()))
            raise InputError(f"{self._name} has no element [{asked}]; indices start at 1, as in the FMU, up to {last}")
        shape = tuple(len({index[axis] for index in found}) for axis, w in enumerate(wanted) if w is None)
        return [self._slots[index] for index in found], shape


class Members:
    """An object whose attributes in `_members` are variables, groups of them, tables or parts."""

    _members: dict[str, Any] = {}  # noqa: RUF012 (an instance that has members gets its own)

    def __getattribute__(self, name: str) -> Any:
        members = object.__getattribute__(self, "_members")
        if name not in members:
            return object.__getattribute__(self, name)
        return members[name].get() if isinstance(members[name], Slot) else members[name]

    def __setattr__(self, name: str, value: object) -> None:
        if name not in self._members:
            self._set_other(name, value)
        elif isinstance(self._members[name], Slot | Array):
            self._members[name].set(value)
        else:
            raise InputError(f"{name} is no variable, and cannot be assigned")

    def _set_other(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


class Group(Members):
    """The variables under one name: a bus, a part, or `der`."""

    _name: str

    def __init__(self, name: str, members: Mapping[str, object]) -> None:
        vars(self).update(_name=name, _members=members)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{self._name} has no {name}; {suggestion(name, self._members)}")

    def _set_other(self, name: str, value: object) -> None:
        is_rate = self._name.rpartition(".")[2] == "der"
        hint = suggestion(name, self._members) if self._members else "declare it first"
        raise InputError(f"assigns {self._name}.{name}, which is no {'state' if is_rate else 'variable'}; {hint}")


class Copies:
    """The copies of a repeated part, counted from 1."""

    def __init__(self, name: str, copies: Sequence[Group]) -> None:
        vars(self).update(_name=name, _copies=copies)

    def __len__(self) -> int:
        return len(self._copies)

    def __iter__(self) -> Iterator[Group]:
        return iter(self._copies)

    def __getitem__(self, number: int) -> Group:
        if number not in range(1, len(self) + 1):
            raise InputError(f"{self._name} has no copy [{number}]; they count from 1 to {len(self)}")
        return self._copies[number - 1]

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{self._name} is repeated; name the copy, as in self.{self._name}[1].{name}")

    def __setattr__(self, name: str, value: object) -> None:
        self.__getattr__(name)


def nested(flat: Mapping[str, object], prefix: str = "") -> dict[str, Any]:
    """Return the members by attribute, with the names that have a dot gathered in groups."""
    members = {name: member for name, member in flat.items() if "." not in name}
    groups: dict[str, dict[str, object]] = {}
    for name, member in flat.items():
        head, dot, rest = name.partition(".")
        if dot:
            groups.setdefault(head, {})[rest] = member
    return members | {head: Group(prefix + head, nested(inner, f"{prefix}{head}.")) for head, inner in groups.items()}


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Array | list) else [value]


def read(scope: object, name: str) -> list[Any]:
    """Return the elements of the variable with this name, which may have dots."""
    return listed(attrgetter(name)(scope))


def assign(scope: object, name: str, values: list[Any]) -> None:
    *groups, last = name.split(".")
    setattr(functools.reduce(getattr, groups, scope), last, values if len(values) > 1 else values[0])
