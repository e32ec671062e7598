"""What tells one sweep from another, so that only the same one goes on from an unfinished table."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from enum import Enum
from functools import partial
from numbers import Number
from pathlib import PurePath
from types import BuiltinFunctionType, CellType, CodeType, FunctionType, MethodType, ModuleType

import numpy as np

from chassisfmu.cache import file_version, key_of
from chassisfmu.errors import ChassisError
from chassisfmu.scenario.driver_setup import speed_setting
from chassisfmu.scenario.scenario import SPEED
from chassisfmu.simulation import initial_value
from chassisfmu.storage import digest
from chassisfmu.sweeps.cases import Cases
from chassisfmu.sweeps.runner import Runner

_TRIED_SPEEDS = 16
_DEEPEST = 10  # of what a measure holds, which may hold the measure itself


def identity(runner: Runner, cases: Cases, measures: str | Sequence[str] | Mapping[str, object]) -> str:
    program, values, run, _ = runner.run
    constants = {variable.name: value for variable, value in run.inputs.constants.items()}
    times = [run.start_time, run.stop_time, run.step]
    settings = [program.digest(values), cases, values.settings, constants, run.speed, times, run.hold]
    road = run.road and [run.road.digest, run.road.end]
    # Any other measure is its column's title.
    titled = [_definition(measure) for measure in measures.values()] if isinstance(measures, Mapping) else measures
    return key_of(repr(settings), road, _signals(runner), _files(runner), titled)


def _signals(runner: Runner) -> object:
    """An input may be any code, so it is known by its samples. On a road, the slowest case has the most."""
    program, values, scenario, _ = runner.run
    if not scenario.inputs.signals:
        return None
    setting = speed_setting(program.interface)
    slowest = [
        {axis.name: speed}
        for axis in runner.axes
        if axis.name in (SPEED, setting and setting.name)
        for speed in sorted(value for value in axis.values if isinstance(value, float) and value > 0)[:_TRIED_SPEEDS]
    ]
    for changes in [*slowest, {}]:
        with suppress(ChassisError):  # The cases will say what is wrong.
            given, speed = scenario.given({**values.settings, **changes})
            of_car = {variable.name: value for variable, value in given.items() if variable.name in runner.fmu}
            drive, _ = scenario.drive(given, speed, partial(initial_value, runner.fmu, of_car))
            return [[variable.name for variable in drive.inputs], _digest(drive.times, drive.starts, drive.ends)]
    return None


def _files(runner: Runner) -> object:
    """Return the versions of the vehicle file, of those that it names, and of those that the cases name."""
    if runner.vehicle is None:
        return None
    names = [value for axis in runner.axes if axis.in_vehicle_file for value in axis.values if isinstance(value, str)]
    versions = list(runner.vehicle.versions.values())
    for name in names:
        with suppress(OSError, ValueError):  # It is no file's name.
            versions.append(file_version(runner.vehicle.path.parent / name))
    return versions


def _definition(value: object, holders: tuple[int, ...] = ()) -> object:
    """Return a measure's text, or its code with the values that it carries, but not the place where either stands."""
    if value is None or isinstance(value, str | bytes | Number | PurePath | range | slice | Enum | np.ufunc):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [value.shape, _digest(value)]
    if id(value) in holders or len(holders) > _DEEPEST:
        return None
    parts = [_definition(part, (*holders, id(value))) for part in _parts(value)]
    return [type(value).__name__, sorted(parts, key=repr) if isinstance(value, Set) else parts]


def _parts(value: object) -> Iterable[object]:
    match value:
        case CodeType():
            return value.co_code, value.co_names, value.co_consts
        case FunctionType():
            return value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__
        case CellType():
            with suppress(ValueError):  # Its variable has no value yet.
                return [value.cell_contents]
        case partial():
            return value.func, value.args, value.keywords
        case MethodType():
            return value.__func__, value.__self__
        case type() | ModuleType() | BuiltinFunctionType():
            return [value.__name__]
        case Mapping():
            return value.items()
        case list() | tuple() | Set():
            return value
        case _ if callable(value):  # Its attributes are left out, since each call may change them.
            return [type(value).__call__]
    return ()


def _digest(*arrays: np.ndarray) -> str:
    return digest(*(array.tobytes() for array in arrays))
