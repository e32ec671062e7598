"""A system from what users write: names, "output -> input" and values with units."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from chassisfmu.engine.master import Port
from chassisfmu.engine.sources import Source, open_fmu
from chassisfmu.errors import InputError, naming, suggestion
from chassisfmu.files import UnitError
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.scenario.arguments import per_element, quantity
from chassisfmu.scenario.excitations import number
from chassisfmu.systems.conversion import UNCHANGED, Scaling, conversion
from chassisfmu.systems.system import System, indices

# Where a file holds several models, a component is the file and the model's name. A mapping has _KEYS.
Component = Source | tuple[Source, ModelChoice] | Mapping[str, Any]
Connection = str | tuple[str, str]

_KEYS = ("file", "model", "step")
_MAX_PROBLEMS = 20
# What every tool takes as a component's name.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,99}")


def assemble(components: Mapping[str, Component], connections: Sequence[Connection]) -> System:
    system = System()
    for name, component in components.items():
        if not _NAME.fullmatch(name):
            raise InputError(f"{name!r:.120}: a component's name is a letter, and then letters, digits and _")
        with naming(name):
            source, model, step = _entries(component)
            fmu = open_fmu(source, model)
        system.add(name, fmu, step)
    problems: list[str] = []
    for connection in [connections] if isinstance(connections, str) else connections:
        text = connection if isinstance(connection, str) else " -> ".join(map(str, connection))
        try:
            _connect(system, text)
        except InputError as error:
            problems += [f"{text:.200}: {problem}" for problem in error.problems]
            if len(problems) >= _MAX_PROBLEMS:
                break
    if problems:
        raise InputError(*problems)
    return system


def _entries(component: Component) -> tuple[Source, ModelChoice | None, float | None]:
    """Return a component's source, model and own step."""
    if not isinstance(component, Mapping):
        return (*component, None) if isinstance(component, tuple) else (component, None, None)
    for key in component:
        if key not in _KEYS:
            raise InputError(f"unknown key {key!r:.60}; {suggestion(key, _KEYS)}")
    if "file" not in component:
        raise InputError("has no `file`, which is a file or a shipped model's name")
    return component["file"], component.get("model"), quantity("step", component.get("step"), "s")


def set_values(system: System, values: Mapping[str, object]) -> None:
    """Set parameters and unconnected inputs. An array takes a value for each element, or one for all."""
    for name, value in values.items():
        ports = system.find(name, "parameter")
        with naming(name):
            for port, item in zip(ports, per_element(value, len(ports)), strict=True):
                if system.is_connected(port):
                    raise InputError("is connected, so it takes no value")
                variable = port.variable
                system.set(port, str(item) if variable.type == "String" else number(item, variable.unit))


def _connect(system: System, text: str) -> None:
    ends = [end.strip() for end in text.split("->")]
    if len(ends) != 2:
        raise InputError('write a connection like "car.vx -> drive.speed"')
    source_name, has_factor, factor = ends[0].partition("*")
    sources, targets = system.find(source_name.strip(), "output"), system.find(ends[1], "input")
    if len(sources) == 1:
        sources *= len(targets)
    elif _shape(sources) != _shape(targets):
        sizes = ["×".join(map(str, _shape(ports))) or "1" for ports in (sources, targets)]
        raise InputError(f"connects {sizes[0]} values to {sizes[1]}; choose elements, like [3:4]")
    for source, target in zip(sources, targets, strict=True):
        system.connect(source, target, _change(system, source, target, number(factor, "1") if has_factor else None))
    stated = [bool(port.variable.unit) for port in (sources[0], targets[0])]
    if not all(stated) and any(stated) and not has_factor:
        unit = sources[0].variable.unit or targets[0].variable.unit
        system.remarks.append(f"{text}: one end states no unit, and is taken to be in {unit}; add * 1 to confirm it")


def _change(system: System, source: Port, target: Port, factor: float | None) -> Scaling:
    """A user's factor joins units that cannot be converted. It never multiplies a conversion, but for its sign."""
    units = f"{source} is in {source.variable.unit} and {target} in {target.variable.unit}"
    try:
        change = conversion(system.unit(source), system.unit(target))
    except UnitError:
        if factor is None:
            raise InputError(f'{units}; if they do belong together, give the factor: "A * 1 -> B"') from None
        change = UNCHANGED
    if factor is None:
        return change
    if change != UNCHANGED and abs(factor) != 1:
        raise InputError(f"{units}, which is converted already; the factor can only be -1")
    return change.then(Scaling(factor))


def _shape(ports: Sequence[Port]) -> list[int]:
    """Dimensions of 1 do not count, so a row of a matrix fits a vector."""
    sizes = [len(set(axis)) for axis in zip(*map(indices, ports), strict=True)]
    return [size for size in sizes if size > 1]
