"""The steering system, and the kingpin of an axle that has no hardpoints."""

from itertools import pairwise
from typing import Annotated

from pydantic import Field, field_validator

from chassisfmu.vehicle.schema.quantities import Section, in_range

MAX_ASSIST_POINTS = 32

Torque = Annotated[float, in_range("N.m", 0, 1e4)]


class SteeringSection(Section):
    rack_per_turn: Annotated[float, in_range("m", 0.005, 1)] | None = None
    rack_travel: Annotated[float, in_range("m", 0.003, 0.5)] | None = None
    rack_mass: Annotated[float, in_range("kg", 0.1, 1e5)] | None = None
    column_stiffness: Annotated[float, in_range("N.m/rad", 5, 1e5)] | None = None
    wheel_inertia: Annotated[float, in_range("kg.m2", 1e-3, 10)] | None = None
    friction: Annotated[float, in_range("N", 0, 1e5)] = 0.0
    damping: Annotated[float, in_range("N.s/m", 0, 1e7)] = 0.0
    assist: list[tuple[Torque, Torque]] | None = Field(default=None, min_length=1, max_length=MAX_ASSIST_POINTS)

    @field_validator("assist")
    @classmethod
    def _check_assist(cls, points: list[tuple[float, float]]) -> list[tuple[float, float]]:
        from_rest = [(0.0, 0.0), *(point for point in points if any(point))]
        if len(from_rest) < 2 or any(b[0] <= a[0] or b[1] < a[1] for a, b in pairwise(from_rest)):
            raise ValueError("give [hands' torque, torque added] for rising torques, with none added at 0")
        return points


class KingpinEntry(Section):
    inclination: Annotated[float, in_range("rad", -0.5, 0.5)] = 0.0
    scrub_radius: Annotated[float, in_range("m", -0.3, 0.3)] | None = None
    trail: Annotated[float, in_range("m", -0.3, 0.3)] | None = None
