"""Redo only what follows from a changed value.

A function that is marked as a `step` is watched while a vehicle is worked out once, which notes the fields of the
description that it reads. For a variant of that vehicle it then runs only if one of those differs.
What is not marked always runs, so marking is a matter of speed alone.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from pydantic import BaseModel

from chassisfmu.vehicle.remarks import Remarks

Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_COMPARED_VALUES = 10_000  # A larger array is the same only as itself.
_PATH = type(Path())
_STATE = ("__dict__", "__pydantic_fields_set__")


class ReadByField:
    """A dataclass or section, of which a step depends only on the fields that it reads."""


class History:
    """What the steps read and returned for one vehicle."""

    def __init__(self) -> None:
        self.calls: dict[object, list[_Call]] = defaultdict(list)
        self.kept: dict[object, Any] = {}
        self.is_recording = True

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The first use records, and each later one reuses."""
        token = _history.set(self)
        try:
            yield
        finally:
            _history.reset(token)
            self.is_recording = False


_history: ContextVar[History | None] = ContextVar("history", default=None)


def step(function: Function) -> Function:
    """Mark a function whose result and remarks follow from its positional arguments alone.

    It changes none of them but the Remarks, which come last. It returns no axle or description that it was given,
    and its callers do not change what it returns.
    """

    @wraps(function)
    def run(*arguments: Any) -> Any:
        history = _history.get()
        if history is None:
            return function(*arguments)
        first, last = arguments[0], arguments[-1]
        remarks = last if type(last) is Remarks else None
        # Looking only among the calls for the same axle or place saves time.
        calls = history.calls[function, first if type(first) in (int, str) else getattr(first, "number", None)]
        for call in calls:
            for read, value in zip(call.reads, arguments):  # noqa: B905 (The Remarks are not compared.)
                if read is not value and not _holds(read, value):
                    break
            else:
                break
        else:
            if not history.is_recording:
                return function(*arguments)
            call = _recorded(function, arguments[:-1] if remarks else arguments, remarks)
            calls.append(call)
        if remarks and call.remarks:
            remarks.take(call.remarks)
        return call.result

    return cast(Function, run)


def keep(key: object, make: Callable[[], object]) -> None:
    """Keep something for the variants, for work that can redo a part of itself."""
    if (history := _history.get()) and history.is_recording and key not in history.kept:
        history.kept[key] = make()


def kept(key: object) -> Any:
    history = _history.get()
    return history.kept.get(key) if history else None


def same(one: Any, other: Any) -> bool:
    """Tell whether two values are certain to be alike to the bit."""
    if one is other:
        return True
    kind: type = type(one)
    other_kind: type = type(other)
    if kind is not other_kind:
        return False
    if kind is float or kind is np.float64:
        return one == other and (one != 0 or math.copysign(1, one) == math.copysign(1, other))
    if kind is int or kind is str or kind is set or kind is _PATH:
        return one == other
    if kind is np.ndarray:
        is_comparable = one.size <= _MOST_COMPARED_VALUES and one.shape == other.shape and one.dtype == other.dtype
        return is_comparable and one.tobytes() == other.tobytes()
    if kind is list or isinstance(one, tuple):
        return len(one) == len(other) and _are_same(one, other)
    if kind is dict:
        return _are_same(one.values(), other.values()) and list(one) == list(other)
    if BaseModel in kind.__mro__:  # pydantic's isinstance is slow.
        return _are_same(vars(one).values(), vars(other).values()) and one.model_fields_set == other.model_fields_set
    return False


def _are_same(ones: Iterable[Any], others: Iterable[Any]) -> bool:
    for one, other in zip(ones, others):  # noqa: B905, SIM110 (each would double the time)
        if one is not other and not same(one, other):
            return False
    return True


class _Call(NamedTuple):
    reads: tuple[Any, ...]  # for each argument
    result: Any
    remarks: Remarks | None


class _Fields(dict[str, Any]):
    """What was read of one object, by field."""

    is_closed = False
    section: object = None  # the object itself, if it is a section, which cannot change


class _Axles(list[_Fields]):
    """What was read of each axle."""


def _holds(read: Any, value: Any) -> bool:
    if type(read) is _Fields:
        if value is None or value is read.section:
            return value is not None
        for name, inner in read.items():
            now = getattr(value, name)
            if now is not inner and not _holds(inner, now):
                return False
        return True
    if type(read) is _Axles:
        return len(read) == len(value) and all(map(_holds, read, value))
    return same(read, value)


def _recorded(function: Callable[..., Any], given: tuple[Any, ...], remarks: Remarks | None) -> _Call:
    watches: list[_Fields] = []
    # A section that is an argument itself counts as a whole, so a step may return it.
    pairs = [(value, value) if isinstance(value, BaseModel) else _watched(value, watches) for value in given]
    reads, stand_ins = zip(*pairs, strict=True)
    own = remarks and Remarks(remarks.path)
    try:
        result = function(*stand_ins, own) if own else function(*stand_ins)
        return _Call(reads, result, own if own and own != Remarks(own.path) else None)
    except Exception:
        if remarks and own:
            remarks.take(own)
        raise
    finally:
        for fields in watches:
            fields.is_closed = True


def _watched(value: Any, watches: list[_Fields]) -> tuple[Any, Any]:
    """Return what is read of a value, and a stand-in for it that fills that in."""
    if isinstance(value, list) and value and isinstance(value[0], ReadByField):
        reads, stand_ins = zip(*(_watched(axle, watches) for axle in value), strict=True)
        return _Axles(reads), list(stand_ins)
    if not isinstance(value, ReadByField):
        return value, value
    fields, seen = _Fields(), {}
    fields.section = value if isinstance(value, BaseModel) else None
    watches.append(fields)

    def read(name: str) -> Any:
        if fields.is_closed:
            raise RuntimeError(f"a step has returned the {value.__class__.__name__} that it was given")
        if name not in seen:
            fields[name], seen[name] = _watched(getattr(value, name), watches)
        return seen[name]

    kind: type = value.__class__
    stand_in: Any = object.__new__(_stand_in_class(kind))
    object.__setattr__(stand_in, "_watch", (value, read))
    return fields, stand_in


@cache
def _stand_in_class(kind: type) -> type:
    """A subclass, so that the methods and properties read their fields through it too."""
    is_section = issubclass(kind, BaseModel)
    fields = {*getattr(kind, "model_fields" if is_section else "__dataclass_fields__"), *_STATE}

    def get(self: Any, name: str) -> Any:
        value, read = object.__getattribute__(self, "_watch")
        if name in fields:
            return read(name)
        if name == "model_copy":
            for state in _STATE:
                read(state)
            return value.model_copy
        return kind if name == "__class__" else object.__getattribute__(self, name)

    def refuse(self: Any, name: str, value: object) -> None:
        raise RuntimeError(f"a step must return the new {name}, and not set it")

    members = {"__getattribute__": get, "__setattr__": refuse, "__slots__": ("_watch",), "__module__": __name__}
    return type(f"Watched{kind.__name__}", (kind,), members)
