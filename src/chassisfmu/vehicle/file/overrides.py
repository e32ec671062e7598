"""Values that are set from outside the file, by their dotted paths, as a sweep does."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from chassisfmu.errors import InputError, suggestion
from chassisfmu.models import MODELS
from chassisfmu.vehicle.file.document import NAMED_SECTIONS, Document, inner_section, with_trailer
from chassisfmu.vehicle.schema import Section, VehicleFile
from chassisfmu.vehicle.schema.hardpoints import COORDINATES

Steps = Sequence[str | int]  # keys, and positions from 0

# Changing one of these is like putting a load in: the springs and tyres stay those that the file has.
_WEIGHTS = ("body.mass", "body.cg_position", "body.cg_height", "axle.*.position", "axle.*.unsprung_mass")
_TRAILER_WEIGHTS = (*(f"trailer.{key}" for key in _WEIGHTS), "trailer.hitch.position")
# Nor do these move the links, although the anti-effects that describe them depend on the shares.
_SHARES = ("axle.*.brake_share", "axle.*.drive_share", "axle.*.driven")
_ANTI_EFFECTS = ("axle.*.anti_dive", "axle.*.anti_lift", "axle.*.anti_squat")


def with_overrides(path: Path, document: Document, overrides: Mapping[str, object]) -> Document:
    for dotted, value in overrides.items():
        plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        try:
            _check_name(document, dotted, overrides)
            document = with_trailer(path, _with(document, steps_in(document, dotted), plain, VehicleFile))
        except LookupError as error:
            raise InputError(f"{path}: cannot set {dotted}: {error.args[0]}") from None
    return document


def check_names(path: Path, document: Document, paths: Collection[str]) -> None:
    """Refuse a path that leads nowhere in this file, or through a key that no vehicle file has."""
    for dotted in paths:
        try:
            _check_name(document, dotted, paths)
            _check_keys(dotted)
            _with(document, steps_in(document, dotted), None, VehicleFile)
        except LookupError as error:
            raise InputError(f"{path}: cannot set {dotted}: {error.args[0]}") from None


def _check_keys(dotted: str) -> None:
    keys = [step for step in steps_of(dotted) if isinstance(step, str)]
    if keys and keys[0] in NAMED_SECTIONS:
        del keys[1:2]
    section: type[Section] | None = None if keys and keys[0] in MODELS else VehicleFile
    for key in keys:
        if section and key not in section.model_fields:
            raise LookupError(f"unknown key {key}; {suggestion(key, section.model_fields)}")
        section = inner_section(section, key)


def changed_conditions(document: Document, paths: Collection[str]) -> list[str]:
    """Return the paths that change what the suspension was designed for. One that completes the file does not."""
    with_defaults = ["gravity", *(() if any(is_within(path, _ANTI_EFFECTS) for path in paths) else _SHARES)]
    return [
        path
        for path in paths
        if is_within(path, with_defaults) or (is_within(path, _WEIGHTS + _TRAILER_WEIGHTS) and _holds(document, path))
    ]


def is_within(dotted: str, keys: Iterable[str]) -> bool:
    """Tell whether a path is one of these keys, or lies inside one. A * in a key stands for any axle."""
    return _is_within(dotted, *keys)


@lru_cache(maxsize=4096)
def _is_within(dotted: str, *keys: str) -> bool:
    parts = _parts(dotted)
    for key in keys:
        wanted = key.split(".")
        if len(wanted) <= len(parts) and all(step in ("*", part) for step, part in zip(wanted, parts, strict=False)):
            return True
    return False


@lru_cache(maxsize=1024)
def _parts(dotted: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^.,\[\] ]+", dotted) or [dotted])


def steps_of(dotted: str) -> Steps:
    return [int(part) - 1 if part.isdecimal() else part for part in _parts(dotted)]


def coordinate_at(steps: Steps) -> tuple[int, str, int] | None:
    """Return the axle, the point and the axis if a path leads to a hardpoint's coordinate: 1, 2, 3 or x, y, z."""
    match steps:
        case ["axle", int(axle), "hardpoints", "points", str(point), axis] if axis in (0, 1, 2, *COORDINATES):
            return axle, point, axis if isinstance(axis, int) else COORDINATES.index(axis)
    return None


def steps_in(document: Document, dotted: str) -> Steps:
    """A hardpoint is a list in the document or, if it comes from a table, takes single coordinates by name."""
    steps = steps_of(dotted)
    if (found := coordinate_at(steps)) is None:
        return steps
    axle, point, axis = found
    is_list = _holds(document, f"axle.{axle + 1}.hardpoints.points.{point}.1")
    return [*steps[:-1], axis if is_list else COORDINATES[axis]]


def _holds(node: Any, dotted: str) -> bool:
    try:
        for step in steps_of(dotted):
            node = node[step]
    except (LookupError, TypeError):
        return False
    return True


def _check_name(document: Document, dotted: str, paths: Iterable[str]) -> None:
    """Refuse a load or a sensor that the file lacks, unless the overrides place a new one."""
    kind, *inside = _parts(dotted)
    if kind == "trailer" and inside == ["file"]:
        raise LookupError("set trailer itself to the file's name")
    known = document.get(kind, {})
    if kind not in NAMED_SECTIONS or len(inside) < 2 or not isinstance(known, dict) or inside[0] in known:
        return
    if not any(is_within(path, [f"{kind}.{inside[0]}.position"]) for path in paths):
        raise LookupError(f"the file has no such {kind}" + (f"; {suggestion(inside[0], known)}" if known else ""))


def _with(node: Any, steps: Steps, value: Any, section: type[Section] | None) -> Any:
    """Return a copy of `node` with `value` at the end of `steps`. What is not on the way is shared."""
    if not steps:
        return value
    step, rest = steps[0], steps[1:]
    if isinstance(step, int):
        if not isinstance(node, list):
            raise LookupError(f"the file has no list there to take number {step + 1} from")
        if not 0 <= step < len(node):
            raise LookupError(f"there is no number {step + 1}; they count from 1 to {len(node)}")
        return [*node[:step], _with(node[step], rest, value, section), *node[step + 1 :]]
    if isinstance(node, list):
        raise LookupError(f"a number from 1 to {len(node)} must come before {step}")
    if not isinstance(node, dict):
        if not (section and section.shorthand):
            raise LookupError(f"there is a value where {step} would be")
        node = {section.shorthand: node}
    return {**node, step: _with(node.get(step, {}), rest, value, inner_section(section, step))}
