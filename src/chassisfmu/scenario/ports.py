"""How a road and a driver are wired to a car by its roles: inside one FMU, or beside a car that is an FMU already."""

from collections.abc import Sequence
from typing import Any, TypeVar

Value = TypeVar("Value")

OWN_PREFIXES = ("driver.", "road.")
SENSED = "car_"  # an input of the road or the driver whose name is this and a role reads that variable of the car
APPLIED = "applied."  # before the name of a car's input: what the car really gets

# The role of each input of the car that they feed, and their output for it.
FEEDS = {
    "drive_torque": "driver.drive_torque",
    "brake_torque": "driver.brake_torque",
    "steering": "driver.steering",
    "road_height": "road.height",
    "road_slope_x": "road.slope_x",
    "road_slope_y": "road.slope_y",
    "road_friction": "road.friction",
}


def with_length(values: Sequence[Value], count: int) -> list[Value]:
    """Return the first `count` values. A single value is repeated."""
    return list(values[:count]) if len(values) > 1 else [values[0]] * count


def combined(role: str, given: Sequence[Any], fed: Sequence[Any]) -> list[Any]:
    """Return a car's input, from what the user gives and what the road or the driver feeds."""
    if role == "steering":  # The driver turns the front wheels only.
        return [angle + fed[0] if wheel < 2 else angle for wheel, angle in enumerate(given)]
    if len(given) == 1:  # One torque stands for all wheels, and one road is the front left wheel's.
        fed = [sum(fed) if role.endswith("torque") else fed[0]]
    if role == "road_friction":
        return [own * factor for own, factor in zip(given, fed, strict=True)]
    return [own + added for own, added in zip(given, fed, strict=True)]
