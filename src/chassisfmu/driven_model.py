"""`driven`: a car, a road and a driver as one model, to be built for other tools."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from chassisfmu.engine.program import ModelProgram
from chassisfmu.engine.sources import Source, open_with_parameters
from chassisfmu.errors import InputError
from chassisfmu.fmi.model_choice import ModelChoice
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.models.driven import with_surroundings
from chassisfmu.scenario import excitations
from chassisfmu.scenario.arguments import Quantity, quantity
from chassisfmu.scenario.driver_setup import PATH_ROLES, PEDAL_ROLES, DriverSetup
from chassisfmu.scenario.roads.road import Road
from chassisfmu.scenario.scenario import Scenario
from chassisfmu.simulation import initial_value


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
    car, parameters = open_with_parameters(source, model, parameters)
    if not isinstance(car.program, ModelProgram):
        raise InputError(f"{source}: an FMU cannot be built into another; give its vehicle file or its model")
    if not car.roles.has(*PATH_ROLES):
        car.roles.need("a driver", *PEDAL_ROLES)
    surface = None if road is None else excitations.road(road)
    program = car.program.with_surroundings(car.values)
    scenario = Scenario(program.interface, road=surface, speed=quantity("speed", speed, "m/s") or 0.0)
    starts, _ = scenario.given(scenario.settings(parameters))
    of_car = {variable.name: value for variable, value in starts.items() if variable.name in car}
    starts |= DriverSetup(program.interface, surface).settings(starts, partial(initial_value, car, of_car))

    configuration = program.configuration(car.values)
    values: dict[str, Any] = {"road.samples": surface.samples} if surface else {}
    for variable, value in starts.items():
        name, _, index = variable.name.removesuffix("]").partition("[")
        if index:
            elements = values.setdefault(name, np.array(configuration.values[name], float))
            elements[tuple(int(i) - 1 for i in index.split(","))] = value
        else:
            values[name] = value
    return with_surroundings(car.program.configuration(car.values), values)
