"""All that the report knows of one car."""

import os
import warnings
from dataclasses import dataclass, field

from chassisfmu.figures import Assessment, Linear, Mode, Survey, survey
from chassisfmu.runs.excitations import Road
from chassisfmu.runs.sources import open_fmu
from chassisfmu.vehicle import Vehicle, load


@dataclass
class Car:
    vehicle: Vehicle
    name: str
    modes: list[Mode] = field(default_factory=list)
    ride_model: Linear | None = None
    handling_model: Linear | None = None
    ride: Assessment | None = None
    step_steer: Assessment | None = None
    ramp_steer: Assessment | None = None
    notes: list[str] = field(default_factory=list)


def examine(path: str | os.PathLike[str], speed: float, road: Road) -> Car:
    """Run FullVehicle. Where the file does not give one, the simpler models say what they can."""
    vehicle = load(path)
    car = Car(vehicle, vehicle.name, notes=list(vehicle.warnings))
    models = ["FullVehicle"]
    if "FullVehicle" not in vehicle.configurations:
        models = [name for name in ("HalfCar", "Bicycle") if name in vehicle.configurations]
        instead = f" The figures come from {' and '.join(models)}." if models else ""
        car.notes.append(f"FullVehicle was not run: {vehicle.left_out['FullVehicle']}.{instead}")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as logged:
        for model in models:
            _take(car, model, survey(open_fmu(path, model), speed, road))
    car.notes = list(dict.fromkeys(car.notes + [str(w.message) for w in logged if w.category is UserWarning]))
    return car


def _take(car: Car, model: str, found: Survey) -> None:
    car.modes += found.linear.modes() if found.linear else []
    car.notes += [f"The {test} test failed: {cause}" for test, cause in found.failures.items()]
    is_stable = found.linear and all(mode.damping >= 0 for mode in found.linear.modes())
    if model == "FullVehicle":
        car.ride, car.ride_model = found.ride, found.linear
    if model != "HalfCar":  # An unstable car has no frequency response that anyone could measure.
        car.handling_model = found.linear if is_stable else None
        car.step_steer, car.ramp_steer = found.step_steer, found.ramp_steer
