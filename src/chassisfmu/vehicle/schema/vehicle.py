"""The file as a whole: body, axles, loads and sensors."""

import re
from typing import Annotated, get_args

from pydantic import (
    Field,
    StrictBool,
    StrictInt,
    field_validator,
)

from chassisfmu.modelling import Names
from chassisfmu.models.parts.loads import MAX_LOADS
from chassisfmu.models.parts.suspension import Suspension
from chassisfmu.models.parts.trailer import Trailer
from chassisfmu.vehicle.schema.axles import DifferentialEntry, SolidEntry, TwistBeamEntry
from chassisfmu.vehicle.schema.hardpoints import HardpointsSection
from chassisfmu.vehicle.schema.quantities import (
    AntiEffect,
    Force,
    Fraction,
    Inertia,
    Length,
    Mass,
    Position,
    Section,
    in_range,
)
from chassisfmu.vehicle.schema.steering import KingpinEntry, SteeringSection
from chassisfmu.vehicle.schema.suspension import (
    BarEntry,
    ComplianceEntry,
    DamperEntry,
    ForceEntry,
    KinematicsEntry,
    PathEntry,
    SpringEntry,
    StopEntry,
)
from chassisfmu.vehicle.schema.tire import TireSection
from chassisfmu.vehicle.steps import ReadByField

PATH_KEYS = ("wheel_path", "roll_centre_height", "anti_dive", "anti_lift", "anti_squat")


class AxleSection(Section, ReadByField):
    position: Position | None = None
    track: Length | None = None
    wheels: Annotated[StrictInt, Field(ge=Suspension.NumTracksByAxl.min, le=Suspension.NumTracksByAxl.max)] = 2
    steered: bool | None = None
    steering_ratio: Annotated[float, in_range("", 0.1, 100)] | None = None
    driven: StrictBool | None = None
    drive_share: Fraction | None = None
    brake_share: Fraction | None = None
    unsprung_mass: Annotated[float, in_range("kg", 0, 1e5)] | None = None
    roll_inertia: Inertia | None = None
    final_drive_ratio: Annotated[float, in_range("", 0.5, 100)] | None = None
    differential: DifferentialEntry | None = None
    shares_load: StrictBool = False
    sprung_load: Force | None = None
    downforce_area: Annotated[float, in_range("m2", -100, 100)] = 0.0
    spring: SpringEntry | None = None
    damper: DamperEntry | None = None
    bump_stop: StopEntry | None = None
    rebound_stop: StopEntry | None = None
    anti_roll_bar: BarEntry | None = None
    hardpoints: HardpointsSection | None = None
    solid: SolidEntry | None = None
    twist_beam: TwistBeamEntry | None = None
    kinematics: KinematicsEntry | None = None
    wheel_path: PathEntry | None = None
    roll_centre_height: Annotated[float, in_range("m", -2, 2)] | None = None
    anti_dive: AntiEffect | None = None
    anti_lift: AntiEffect | None = None
    anti_squat: AntiEffect | None = None
    compliance: ComplianceEntry | None = None
    kingpin: KingpinEntry | None = None
    tire: TireSection = Field(default_factory=TireSection)

    @property
    def force_entries(self) -> dict[str, ForceEntry]:
        return {key: entry for key in _FORCE_KEYS if (entry := getattr(self, key))}

    @property
    def has_path(self) -> bool:
        return bool(self.hardpoints or self.solid or self.twist_beam) or not self.model_fields_set.isdisjoint(PATH_KEYS)


_FORCE_KEYS = [
    key
    for key, field in AxleSection.model_fields.items()
    if any(isinstance(kind, type) and issubclass(kind, ForceEntry) for kind in get_args(field.annotation))
]


class PointSection(Section):
    """A point that is fixed in the body."""

    position: Position
    height: Annotated[float, in_range("m", 0, 10)]
    right: Annotated[float, in_range("m", -10, 10)] = 0.0


class LoadSection(PointSection):
    mass: Annotated[float, in_range("kg", 0, 1e7)]
    on: bool = False


class BodySection(Section, ReadByField):
    mass: Mass | None = None
    cg_position: Position | None = None
    cg_height: Annotated[float, in_range("m", 0, 10)] | None = None
    roll_inertia: Inertia | None = None
    pitch_inertia: Inertia | None = None
    yaw_inertia: Inertia | None = None
    drag_area: Annotated[float, in_range("m2", 0, 100)] | None = None
    side_force_area: Annotated[float, in_range("m2", 0, 1000)] | None = None
    pressure_position: Position | None = None
    pressure_height: Annotated[float, in_range("m", 0, 10)] | None = None


class HitchSection(Section):
    position: Position
    height: Annotated[float, in_range("m", 0, 10)]
    roll_stiffness: Annotated[float, in_range("N.m/rad", 0, 1e8)] = 0.0


class TrailerSection(Section):
    """What stands in the trailer's own file, and that file's name."""

    file: str | None = None
    name: str | None = None
    body: BodySection = Field(default_factory=BodySection)
    hitch: HitchSection | None = None
    tire: TireSection = Field(default_factory=TireSection)
    axle: list[AxleSection] = Field(default_factory=list, max_length=int(Trailer.NumTrailerAxl.max or 0))


class VehicleFile(Section):
    name: str | None = None
    gravity: Annotated[float, in_range("m/s2", 0.01, 100)] = 9.81
    body: BodySection = Field(default_factory=BodySection)
    tire: TireSection = Field(default_factory=TireSection)
    steering: SteeringSection | None = None
    hitch: HitchSection | None = None
    trailer: TrailerSection | None = None
    axle: list[AxleSection] = Field(default_factory=list, max_length=int(Suspension.NumAxl.max or 0))
    load: dict[str, LoadSection] = Field(default_factory=dict, max_length=MAX_LOADS)
    sensor: dict[str, PointSection] = Field(default_factory=dict, max_length=Names.LIMIT)

    @field_validator("load")
    @classmethod
    def _check_load_names(cls, loads: dict[str, LoadSection]) -> dict[str, LoadSection]:
        for name in loads:
            if name.isdecimal() or not re.fullmatch(r"[\w-]+", name):
                raise ValueError(
                    f"{name!r} could not be switched on by its path; use letters, digits, _ and -, like roof_box"
                )
        return loads

    @field_validator("sensor")
    @classmethod
    def _check_sensor_names(cls, sensors: dict[str, PointSection]) -> dict[str, PointSection]:
        for name in sensors:
            if not re.fullmatch(Names.PATTERN, name):
                raise ValueError(f"{name!r} becomes part of the FMU's names; {Names.RULE}")
        return sensors
