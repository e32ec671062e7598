"""A solid axle by the numbers of its data sheet, and an axle's differential."""

from typing import Annotated

from chassisfmu.vehicle.schema.quantities import Section, in_range

Track = Annotated[float, in_range("m", 0.05, 10)]


class SolidEntry(Section):
    spring_track: Track
    damper_track: Track | None = None
    roll_steer: Annotated[float, in_range("", -0.5, 0.5)] = 0.0
    leaf_friction: Annotated[float, in_range("N", 0, 1e5)] = 0.0
