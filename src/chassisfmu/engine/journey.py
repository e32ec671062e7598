"""What `speed=` and a road mean for each kind of model.

A car on wheels gets a driver, and a road that is looked up where its wheels are. A model whose speed is imposed passes
over the road at that speed, and is steered along it if it can be.
"""

import math
from collections.abc import Callable, Collection, Mapping

import numpy as np

from chassisfmu.engine.coupling import CoupledFmu
from chassisfmu.engine.driven_fmu import DrivenFmu, SurroundedFmu
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.steering_wheel import check_front_steers
from chassisfmu.errors import InputError
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario import excitations
from chassisfmu.scenario.ports import OWN_PREFIXES
from chassisfmu.scenario.roads.over_time import SPEED_OVER_ROAD
from chassisfmu.scenario.roads.road import Road

PEDAL_ROLES = ("initial_speed", "speed", "mass", "wheel_radius", "wheel_speed", "drive_torque")
PLACE_ROLES = ("speed", "x", "y", "heading", "front_distance", "rear_distance")
PATH_ROLES = (*PLACE_ROLES, "steering", "lateral_speed", "yaw_rate")
WHEEL_ROLES = (*PLACE_ROLES, "wheel_x", "wheel_y", "road_height")
POSE_ROLES = ("initial_x", "initial_y", "initial_heading")
_LIGHT_HANDS = 0.15  # on a bare surface, so that the driver's steering stays out of the ride figures


def split_road(fmu: Fmu, inputs: object) -> tuple[Road | None, list[object]]:
    """Return the road among the inputs, and the others."""
    if inputs is None:
        return None, []
    roads: list[Road] = []
    others: list[object] = []
    for part in inputs if isinstance(inputs, list) else [inputs]:
        if excitations.is_road(part):
            roads.append(excitations.road(part))
        elif isinstance(part, dict):
            named = {name: value for name, value in part.items() if excitations.is_road(value)}
            roads += [_named_road(fmu, name, value) for name, value in named.items()]
            others.append({name: value for name, value in part.items() if name not in named})
        else:
            others.append(part)
    if len(roads) > 1:
        raise InputError("a road is given twice; to lay one on another, write route(..., surface=road)")
    return (roads[0] if roads else None), others


def _named_road(fmu: Fmu, name: str, road: Road | str) -> Road:
    if fmu.find(name, "input") != fmu.find(road_input(fmu)):
        raise InputError(f"input {name}: takes no road; give it to {road_input(fmu)}")
    return excitations.road(road)


def road_input(fmu: Fmu) -> str:
    return fmu.roles.get("road_depth") or fmu.roles.need("a road", "road_height")[0]


def surrounded(fmu: Fmu, road: Road | None, has_speed: bool, names: Collection[str] = ()) -> Fmu:
    """Return the FMU with a road and a driver, if the run has a use for those. `names` are those that it mentions."""
    if isinstance(fmu, SurroundedFmu):
        return fmu if fmu.road is road else surround(fmu.car, road)
    is_named = any(str(name).startswith(OWN_PREFIXES) and name not in fmu for name in names)
    for_speed = (has_speed or is_named) and fmu.roles.has(*PEDAL_ROLES)
    for_road = road and (fmu.roles.has(*WHEEL_ROLES) or (road.line and fmu.roles.has(*PATH_ROLES)))
    return surround(fmu, road) if (for_speed or for_road) and "driver.target_speed" not in fmu else fmu


def surround(car: Fmu, road: Road | None) -> SurroundedFmu:
    return DrivenFmu(car, road) if car.recipe else CoupledFmu(car, road)


def speed_setting(fmu: Fmu) -> Variable | None:
    """Return the parameter that starts the model at a speed, or the input that imposes one."""
    candidates = (fmu.variables[name] for name in fmu.roles.among("initial_speed", "speed"))
    return next((variable for variable in candidates if variable.causality in ("parameter", "input")), None)


class Journey:
    """Where a run's speed and road go in an FMU."""

    def __init__(self, fmu: Fmu, road: Road | None) -> None:
        self._fmu, self.road = fmu, road
        self._has_driver = "driver.target_speed" in fmu
        self.is_looked_up = isinstance(fmu, SurroundedFmu)  # the road is a part, which knows where the car is
        self.passed_over: list[Variable] = []  # the inputs that get the road's heights over time
        if road is not None:
            self._check_road(road)

    def _check_road(self, road: Road) -> None:
        fmu, roles, line = self._fmu, self._fmu.roles, road.line
        if self._has_driver and not self.is_looked_up:
            raise InputError(f"{fmu.name} has its road built in; give the road to `driven`, or run the car itself")
        if self.is_looked_up and not roles.among("road_height", "road_depth"):
            if np.any(road.left) or np.any(road.right) or (line and line.grade.any()):
                roles.need("a road that is not level", "road_height")
        elif self.is_looked_up:
            roles.need("a road", *WHEEL_ROLES)
        else:
            self.passed_over = fmu.find(road_input(fmu))
            if "speed" in roles and fmu.variables[roles["speed"]].causality != "input":
                roles.need("a road", *WHEEL_ROLES)  # Its speed is its own, so time does not tell where it is.
            if line and line.curvature.any():
                roles.need("a road that bends", *PATH_ROLES)
        if line and (line.bank.any() or (self.is_looked_up and line.grade.any())):
            roles.need("a road that banks or climbs", "road_slope_x", "road_slope_y")
        if line and (line.friction != 1).any():
            roles.need("a road's friction", "road_friction", *WHEEL_ROLES)

    def check_speeds(self, speeds: np.ndarray | float, given: Collection[Variable]) -> None:
        """Refuse the speeds at which a run on the road would mean nothing."""
        fmu, line = self._fmu, self.road and self.road.line
        torques = [variable for name in fmu.roles.among("drive_torque") for variable in fmu.find(name)]
        can_get_going = self.is_looked_up and (line or any(torque in given for torque in torques))
        if np.max(speeds) <= 0 and not can_get_going:
            raise InputError("a road needs a positive speed; give speed= in Python, or --speed")

    def _steers(self, given: Collection[Variable]) -> bool:
        fmu = self._fmu
        if not fmu.roles.has(*PATH_ROLES) or (self.is_looked_up and self.road is None):
            return False
        return not any(front_wheel in given for front_wheel in fmu.find(fmu.roles["steering"])[:2])

    def speed_input(self) -> Variable:
        """Return the input that follows `speed=` over time."""
        fmu = self._fmu
        setting = speed_setting(fmu)
        if setting and setting.causality == "input":
            return setting
        if setting and self._has_driver and fmu.roles.has(*PEDAL_ROLES):
            return fmu.variables["driver.target_speed"]
        if setting:
            fmu.roles.need("a speed that varies", *PEDAL_ROLES)
        if not self.passed_over:
            fmu.roles.need("speed=", "initial_speed" if "speed" in fmu.roles else "speed")
        return SPEED_OVER_ROAD

    def constant_speed(self, speed: float, given: Collection[Variable]) -> dict[Variable, float]:
        """Return what to set for a speed that is one number. A car whose torque the user gives just starts at it."""
        setting, roles = speed_setting(self._fmu), self._fmu.roles
        if setting and setting.causality == "parameter" and not self._can_follow(given):
            if not any(variable in given for name in roles.among("drive_torque") for variable in self._fmu.find(name)):
                self._refuse_speed(setting)
            variable = setting
        else:
            variable = self.speed_input()
        if variable in given:
            raise InputError(f"give the speed or {variable.name}, not both")
        return {variable: speed}

    def _refuse_speed(self, initial_speed: Variable) -> None:
        try:
            self._fmu.roles.need("a driver who holds speed=", *PEDAL_ROLES)
        except InputError as error:
            raise InputError(f"{error}. To start at a speed and not hold it, set {initial_speed.name}") from None

    def _can_follow(self, given: Collection[Variable]) -> bool:
        roles = self._fmu.roles
        if not (self._has_driver and roles.has(*PEDAL_ROLES)):
            return False
        is_decided = self._fmu.variables["driver.drives"] in given
        return is_decided or not any(variable in given for variable in self._fmu.find(roles["drive_torque"]))

    def driver_settings(
        self, first_values: Mapping[Variable, float], value_of: Callable[[str], float]
    ) -> dict[Variable, float]:
        """Return what the road and the driver start with, given the first value of all that the user gives.

        `value_of` reads one of the car's properties.
        """
        fmu, roles, line = self._fmu, self._fmu.roles, self.road and self.road.line
        if not self._has_driver:
            return {}
        settings: dict[str, float] = {}
        target = fmu.variables["driver.target_speed"]
        if target in first_values and "initial_speed" in roles:
            settings[roles["initial_speed"]] = first_values[target]
            if not self._can_follow(first_values):
                torque = roles["drive_torque"]
                raise InputError(f"with {torque} given, no driver follows a speed; give one number, the initial speed")
        elif self.is_looked_up:
            settings |= {"driver.drives": 0, "driver.brakes": 0}
        steers = first_values.get(fmu.variables["driver.steers"], self._steers(first_values))
        if not steers:
            settings["driver.steers"] = False
        if self.is_looked_up and not line:
            settings |= {"road.follows_car": not steers, "driver.firmness": _LIGHT_HANDS}
        elif line:
            settings |= self._start_on_line(first_values)
            if steers and line.curvature.any():
                check_front_steers(fmu, value_of)
            if steers:
                settings |= self._start_in_bend(settings, first_values, value_of)
        found = {fmu.variables[name]: float(value) for name, value in settings.items()}
        return {variable: value for variable, value in found.items() if variable not in first_values}

    def _start_on_line(self, given: Mapping[Variable, float]) -> dict[str, float]:
        """The car starts where the user puts it, at the distance road.start, or else at the line's first point."""
        fmu, roles = self._fmu, self._fmu.roles
        assert self.road and self.road.line
        line = self.road.line
        start = given.get(fmu.variables["road.start"], 0.0)
        pose = line.pose(start)
        if not roles.has(*POSE_ROLES):
            if any(pose):
                roles.need("a road that does not start at the origin, along X", *POSE_ROLES)
            return {}
        names = roles.among(*POSE_ROLES)
        x, y = (given.get(fmu.variables[name], value) for name, value in zip(names[:2], pose, strict=False))
        if (x, y) != pose[:2]:
            start = line.nearest(x, y)
        return {"road.start": start, **dict(zip(names, (x, y, line.pose(start)[2]), strict=True))}

    def _start_in_bend(
        self, settings: Mapping[str, float], given: Mapping[Variable, float], value_of: Callable[[str], float]
    ) -> dict[str, float]:
        """Unless the user says how the car moves at the start, it is turning as the line does.

        These values leave the tyres without slip. From there the steady turn is found on the near side of their peak.
        """
        fmu, roles, setting = self._fmu, self._fmu.roles, speed_setting(self._fmu)
        assert self.road and self.road.line
        names = roles.among("initial_yaw_rate", "initial_lateral_speed", "initial_heading")
        if setting is None or len(names) < 3 or any(fmu.variables[name] in given for name in names):
            return {}
        line = self.road.line
        curvature = line.at(settings.get("road.start", 0), line.curvature)
        speed = given.get(setting, settings.get(setting.name, value_of(setting.name)))
        sideslip = math.atan(value_of(roles["rear_distance"]) * curvature)
        start = speed * curvature, speed * math.tan(sideslip), settings[names[2]] - sideslip
        return {"driver.starts_turning": True, **dict(zip(names, start, strict=True))}
