"""All that the report knows of one car."""

import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.sources import Source, is_vehicle_file, open_fmu
from chassisfmu.figures import Assessment, Linear, Mode, Survey, survey
from chassisfmu.figures.measures import RIDE_ROLES, STEERING_ROLES
from chassisfmu.modelling.roles import role_map_of
from chassisfmu.scenario.excitations import Road
from chassisfmu.storage import FilePath
from chassisfmu.vehicle import Vehicle, load


@dataclass
class Car:
    name: str
    origin: Path  # its file, or else its model's name
    vehicle: Vehicle | None = None
    modes: list[Mode] = field(default_factory=list)
    ride_model: Linear | None = None
    handling_model: Linear | None = None
    tests: dict[str, Assessment] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def examine(source: Source, speed: float, road: Road) -> Car:
    """Put a vehicle file or a model through the standard tests."""
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as logged:
        car, fmus = _from_vehicle_file(source) if is_vehicle_file(source) else _from_model(source)
        for fmu in fmus:
            _take(car, fmu, survey(fmu, speed, road))
    car.notes = list(dict.fromkeys(car.notes + [str(w.message) for w in logged if w.category is UserWarning]))
    return car


def _from_model(source: Source) -> tuple[Car, list[Fmu]]:
    fmu = open_fmu(source)
    return Car(fmu.name, Path(source if isinstance(source, str | os.PathLike) else fmu.name)), [fmu]


def _from_vehicle_file(path: FilePath) -> tuple[Car, list[Fmu]]:
    """Where the file does not give its main model, the others that move say what they can."""
    vehicle = load(path)
    car = Car(vehicle.name, vehicle.path, vehicle, notes=list(vehicle.warnings))
    main = vehicle.main_model
    if main in vehicle.configurations:
        return car, [open_fmu(path, main)]
    models = [name for name, found in vehicle.configurations.items() if role_map_of(found).motions]
    instead = f" The figures come from {' and '.join(models)}." if models else ""
    car.notes.append(f"{main} was not run: {vehicle.left_out[main]}.{instead}")
    return car, [open_fmu(path, model) for model in models]


def _take(car: Car, fmu: Fmu, found: Survey) -> None:
    modes = found.linear.modes() if found.linear else []
    car.modes += modes
    car.tests |= found.assessments
    car.notes += [f"The {test} test failed: {cause}" for test, cause in found.failures.items()]
    car.notes += [f"{test} is left out: {reason}." for test, reason in found.left_out.items()]
    if fmu.roles.has(*RIDE_ROLES):
        car.ride_model = found.linear
    # Nobody could measure an unstable car's frequency response.
    if fmu.roles.has(*STEERING_ROLES) and all(mode.damping >= 0 for mode in modes):
        car.handling_model = found.linear
