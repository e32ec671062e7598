"""A solid axle or a twist beam by the numbers of its data sheet, and an axle's differential."""

from typing import Annotated

from pydantic import model_validator

from chassisfmu.vehicle.schema.quantities import Section, in_range

_LOCKED = 1e7  # N m, more than any shaft carries

Track = Annotated[float, in_range("m", 0.05, 10)]


class SolidEntry(Section):
    spring_track: Track
    damper_track: Track | None = None
    roll_steer: Annotated[float, in_range("", -0.5, 0.5)] = 0.0
    leaf_friction: Annotated[float, in_range("N", 0, 1e5)] = 0.0


class TwistBeamEntry(Section):
    roll_stiffness: Annotated[float, in_range("N.m/rad", 0, 1e8)]
    roll_camber: Annotated[float, in_range("", 0, 1)]
    roll_steer: Annotated[float, in_range("", -0.5, 0.5)] = 0.0


class DifferentialEntry(Section):
    preload: Annotated[float, in_range("N.m", 0, _LOCKED)] = 0.0
    locking: Annotated[float, in_range("", 0, 1)] = 0.0

    @model_validator(mode="before")
    @classmethod
    def _from_a_word(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        if value.casefold() not in ("open", "locked"):
            raise ValueError(
                'must be "open", "locked", or a limited-slip one like { preload = "60 N m", locking = 0.3 }'
            )
        return {"preload": _LOCKED} if value.casefold() == "locked" else {}
