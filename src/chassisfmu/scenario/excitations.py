"""Everything that can drive an input, and the text that stands for it on the command line."""

import datetime
import inspect
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files import to_si
from chassisfmu.scenario.logs import Log
from chassisfmu.scenario.roads.opencrg import opencrg
from chassisfmu.scenario.roads.paths import centre_line
from chassisfmu.scenario.roads.profiles import from_table, profile
from chassisfmu.scenario.roads.road import CLASSES, Road, bump, iso8608
from chassisfmu.scenario.roads.routes import circle, route, straight
from chassisfmu.scenario.signals import points, seconds, sine, step

__all__ = [
    "Log",
    "Road",
    "bump",
    "centre_line",
    "circle",
    "iso8608",
    "opencrg",
    "points",
    "profile",
    "road",
    "route",
    "sine",
    "step",
    "straight",
]

_SIGNALS: dict[str, Callable[..., Any]] = {"step": step, "sine": sine}
_ROADS: dict[str, Callable[..., Any]] = {
    road.__name__: road for road in (bump, centre_line, circle, iso8608, opencrg, profile, straight)
}
_ROAD_UNITS = {
    **dict.fromkeys(("height", "length", "at", "track", "radius"), "m"),
    **dict.fromkeys(("seed", "grade", "friction"), "1"),
    "bank": "rad",
}
CALL = re.compile(r"\s*([A-Za-z]\w*)\s*\((.*)\)\s*", re.DOTALL)
_ARGUMENT = re.compile(r"""\s*(?:(\w+)\s*=)?\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|$)""")


def road(text: str | os.PathLike[str] | Road) -> Road:
    """Return the road that a text stands for: "B", "iso8608(B, seed=2)", "bump(50 mm, 1 m)", or a file."""
    if isinstance(text, Road):
        return text
    if isinstance(text, os.PathLike):
        text = os.fspath(text)
    if not isinstance(text, str):
        raise InputError(f'{text!r:.60} is no road; give a class such as "B", or profile(FILE)')
    if text.upper() in list(CLASSES):
        return iso8608(text)
    if len(text.strip()) < 2 and not Path(text).is_file():
        raise InputError(f"the road {text!r} is no file, and none of the classes A to H")
    if Path(text).is_file() or not CALL.fullmatch(text):
        return opencrg(text) if text.lower().endswith(".crg") else from_table(text)
    return _called(text, _ROADS, _ROAD_UNITS)


def is_road(value: object) -> TypeGuard[Road | str]:
    """Whether an input's value is a road, or a call in a text that stands for one."""
    found = CALL.fullmatch(value) if isinstance(value, str) else None
    return isinstance(value, Road) or bool(found and found[1] in _ROADS)


def signal(text: str, unit: str) -> Any:
    """Return what a text stands for, as an input in `unit`: "2 deg", "step(2 deg, at=1)", "sine(0.01, 1.5 Hz)"."""
    found = CALL.fullmatch(text)
    if not found:
        return number(text, unit)
    units = {"amplitude": unit, "offset": unit, "at": "s", "rise": "s", "frequency": "Hz", "cycles": "1"}
    return _called(text, _SIGNALS, units)


def number(value: Any, unit: str) -> float:
    """Return a number, or a text such as "28 N/mm" or "true", in `unit`."""
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return float(value.strip().lower() == "true")
    if isinstance(value, datetime.timedelta | np.timedelta64):
        value = f"{float(seconds(np.asarray(value)))!r} s"
    try:
        return to_si(value, unit) if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{value!r:.60} is not a number") from None


def plain(item: Any) -> Any:
    """Return a text as a vehicle file would hold it: a flag, a whole number, another number, or else the text."""
    if not isinstance(item, str):
        return item
    text = item.strip()
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _called(text: str, functions: dict[str, Callable[..., Any]], units: dict[str, str]) -> Any:
    """Call one of `functions`. Arguments in `units` are numbers; the others are text."""
    function, given = parsed_call(text, functions)
    arguments: dict[str, Any] = {}
    for key, value in given.items():
        if key in units or key in ("keep_grade", "closed"):
            arguments[key] = number(value, units.get(key, "1"))
        elif key == "surface":
            arguments[key] = road(value)
        else:
            arguments[key] = int(value) if value.isdecimal() and key in ("distance", "left", "right") else value
    return function(**arguments)


def parsed_call(text: str, functions: dict[str, Callable[..., Any]]) -> tuple[Callable[..., Any], dict[str, str]]:
    """Return the function that a call names, and its arguments by name, without their quotes."""
    name, inside = CALL.fullmatch(text).groups()  # type: ignore[union-attr]
    if name not in functions:
        raise InputError(f"{text}: {name} is unknown; {suggestion(name, functions)}")
    given = [(key, value) for key, value in _ARGUMENT.findall(inside) if key or value]
    signature = inspect.signature(functions[name])
    try:
        bound = signature.bind(*(value for key, value in given if not key), **{k: v for k, v in given if k})
    except TypeError as error:
        raise InputError(f"{text}: {error}; {name} takes {', '.join(signature.parameters)}") from None
    unquoted = {key: value[1:-1] if value.startswith(("'", '"')) else value for key, value in bound.arguments.items()}
    return functions[name], unquoted
