"""`driven`: a car, a road and a driver as one model, to be built for other tools."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chassisfmu.engine.coupling import CoupledFmu
from chassisfmu.engine.instance import Instance
from chassisfmu.engine.journey import PATH_ROLES, PEDAL_ROLES, Journey
from chassisfmu.engine.sources import Source
from chassisfmu.errors import InputError
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.models.driven import with_surroundings
from chassisfmu.scenario import excitations
from chassisfmu.scenario.roads.road import Road
from chassisfmu.simulation import Experiment, Quantity, prepared, quantity


def driven(
    source: Source,
    road: Road | str | None = None,
    speed: Quantity = 0.0,
    parameters: Mapping[str, object] | None = None,
    *,
    model: ModelChoice | None = None,
) -> Configuration:
    """Return the model `Driven` + its name, for `build`. Its values are those that `simulate` would start it with.

    speed: the initial speed, and the start value of the input driver.target_speed.
    parameters: such as {"driver.drives": False}, which leaves driver.drive_demand to an outside powertrain.
    """
    car, parameters = prepared(source, model, parameters)
    if car.recipe is None:
        raise InputError(f"{source}: an FMU cannot be built into another; give its vehicle file or its model")
    if not car.roles.has(*PATH_ROLES):
        car.roles.need("a driver", *PEDAL_ROLES)
    surface = None if road is None else excitations.road(road)
    fmu = CoupledFmu(car, surface)  # It has the same variables, and needs no build of the whole.
    journey = Journey(fmu, surface)
    starts = Experiment(fmu, parameters=parameters, inputs=surface).starts
    starts |= journey.constant_speed(quantity("speed", speed, "m/s") or 0.0, starts)
    configuration = with_surroundings(car.recipe())
    with Instance(car) as instance:
        starts |= journey.driver_settings(starts, lambda name: starts.get(fmu.variables[name], instance.value(name)))

    values: dict[str, Any] = {"road.samples": fmu.road_samples}
    for variable, value in starts.items():
        name, _, index = variable.name.removesuffix("]").partition("[")
        if index:
            elements = values.setdefault(name, np.array(configuration.values[name], float))
            elements[tuple(int(i) - 1 for i in index.split(","))] = value
        else:
            values[name] = value
    return with_surroundings(car.recipe(), values)
