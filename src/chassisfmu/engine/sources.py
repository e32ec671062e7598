"""From whatever names a model to an `Fmu`."""

import functools
import os
import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeGuard, TypeVar, Union

from chassisfmu.engine.fmu import Fmu, from_configuration, from_file
from chassisfmu.engine.guards import Guards
from chassisfmu.engine.program import cache_key, cached
from chassisfmu.engine.vehicles import OpenedVehicle, Overrides, open_vehicle
from chassisfmu.errors import InputError, suggestion
from chassisfmu.fmi.model_choice import ModelChoice, is_host
from chassisfmu.scenario.ports import OWN_PREFIXES
from chassisfmu.storage import FilePath

if TYPE_CHECKING:
    from chassisfmu.modelling import Model
    from chassisfmu.modelling.configuration import Configuration

# What names a model to run. A text or path is a shipped model's name, or an .fmu, .toml or .py file.
Source: TypeAlias = Union[FilePath, "type[Model]", "Configuration", Fmu]
Value = TypeVar("Value")


def open_fmu(source: Source, model: ModelChoice | None = None, overrides: Overrides | None = None) -> Fmu:
    """Return the FMU that `source` stands for. It is compiled when it first runs.

    model: which of a vehicle file's or a Python file's models; by default FullVehicle, or the only one.
        With a vehicle file it may be a model of your own that holds the car: a class, or its .py file.
    overrides: values as if the vehicle file held them, such as {"axle.1.damper.scale": 0.8}.
    """
    if is_vehicle_file(source):
        return open_vehicle_file(source, model, overrides or {}).fmu
    if overrides:
        raise InputError(f"{source} is no vehicle file, so it has no {', '.join(overrides)} to override")
    if is_host(model):
        raise InputError(f"{source} is no vehicle file, so it has no car to put into {model}")
    fmu = _opened(source, None if model is None else str(model))
    if model not in (None, fmu.name):
        raise InputError(f"{source} is {fmu.name}, not {model}")
    return fmu


def open_with_parameters(
    source: Source, model: ModelChoice | None, parameters: Mapping[str, object] | None
) -> tuple[Fmu, dict[str, object]]:
    """Return the FMU with those parameters that are its vehicle file's, and the other parameters."""
    own, overrides = split_overrides(source, parameters or {}, model)
    if not is_vehicle_file(source):
        return open_fmu(source, model, overrides), own
    vehicle = open_vehicle_file(source, model, overrides)
    vehicle.guards.check(vehicle.fmu.program.interface, list(own.items()))
    return vehicle.fmu, own


def guards_of(source: Source, model: ModelChoice | None, parameters: Mapping[str, object] | None) -> Guards:
    """Return what must check the parameters that are set after `open_with_parameters`."""
    if not is_vehicle_file(source):
        return Guards({}, {})
    return open_vehicle(Path(source), model, split_overrides(source, parameters or {}, model)[1]).guards


def open_vehicle_file(path: FilePath, model: ModelChoice | None, overrides: Overrides) -> OpenedVehicle:
    """Like `open_fmu`, for callers that go on to vary the file's values."""
    vehicle = open_vehicle(Path(path), model, dict(overrides))
    for warning in vehicle.warnings:
        warnings.warn(warning, stacklevel=4)
    return vehicle


def is_vehicle_file(source: Source) -> TypeGuard[FilePath]:
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(".toml")


def split_overrides(
    source: Source, values: Mapping[str, Value], model: ModelChoice | None = None
) -> tuple[dict[str, Value], dict[str, Value]]:
    """Return the FMU's values, and those that are the vehicle file's: dotted names, gravity and trailer."""
    in_file = is_vehicle_file(source)
    paths = [
        name for name in values if ("." in name or name in ("gravity", "trailer")) and not name.startswith(OWN_PREFIXES)
    ]
    if in_file and is_host(model):
        from chassisfmu.vehicle.hosts import is_key_of_file

        paths = [name for name in paths if is_key_of_file(name)]
    dotted = {name: values[name] for name in paths if in_file}
    return {name: value for name, value in values.items() if name not in dotted}, dotted


def _opened(source: Source, model: str | None) -> Fmu:
    if isinstance(source, Fmu):
        return source
    if not isinstance(source, str | os.PathLike):
        return _from_python(source, model)
    path = Path(source)
    if path.suffix.lower() == ".py":
        return _of_user(path, model)
    if path.suffix or len(path.parts) != 1:
        return from_file(path)
    return _named(path.name)


@functools.cache
def _named(name: str) -> Fmu:
    return cached(cache_key("shipped", name), lambda: from_configuration(_shipped(name), is_shipped=True))


def _shipped(name: str) -> "Configuration":
    from chassisfmu.modelling.configuration import configure
    from chassisfmu.models import MODELS

    if name not in MODELS and Path(name).is_dir():
        raise InputError(f"{name}: is a folder; name the vehicle file or the FMU in it")
    if name not in MODELS:
        raise InputError(f"{name!r} is no model's name, nor an .fmu, .toml or .py file; {suggestion(name, MODELS)}")
    return configure(MODELS[name])


def _from_python(source: "type[Model] | Configuration", model: str | None) -> Fmu:
    from chassisfmu.modelling import Model
    from chassisfmu.modelling.configuration import Configuration, configure
    from chassisfmu.models import MODELS

    if isinstance(source, type) and issubclass(source, Model):
        source = configure(source)
    if not isinstance(source, Configuration):
        raise InputError(f"{source!r:.60} names no model; give a model's name or class, or an .fmu, .toml or .py file")
    # The caller may go on to change its lists.
    source = replace(source, values={n: deepcopy(v) if isinstance(v, list) else v for n, v in source.values.items()})
    has_own_part = any(isinstance(value, type) for value in source.values.values())
    if MODELS.get(source.name) is source.model and not has_own_part:
        return from_configuration(source, is_shipped=True)
    return _of_user(source, model)


def _of_user(source: "Path | Configuration", model: str | None) -> Fmu:
    from chassisfmu.building import configurations_of

    found = configurations_of(source, [model] if model else None)
    if len(found) > 1:
        raise InputError(f"{source}: holds {', '.join(sorted(each.name for each in found))}; say which model to run")
    return from_configuration(found[0], is_shipped=False)
