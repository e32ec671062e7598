"""The steering system, and the kingpin of an axle that has no hardpoints."""

from typing import Annotated

from pydantic import Field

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


class KingpinEntry(Section):
    inclination: Annotated[float, in_range("rad", -0.5, 0.5)] = 0.0
    caster: Annotated[float, in_range("rad", -0.5, 0.5)] | None = None
    scrub_radius: Annotated[float, in_range("m", -0.3, 0.3)] = 0.0
    trail: Annotated[float, in_range("m", -0.3, 0.3)] | None = None
