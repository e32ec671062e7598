"""FullVehicle's values where a rack steers it, and its wheels follow smooth maps."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.models.parts.steering import Steering
from chassisfmu.models.parts.upright_map import COUPLED, INDEPENDENT
from chassisfmu.models.parts.wheel_path import PATH_DEGREE
from chassisfmu.vehicle import schema
from chassisfmu.vehicle.curves.curve import overlap
from chassisfmu.vehicle.derive import shares, wheel_paths
from chassisfmu.vehicle.derive.tires import cornering_stiffness, tire_value
from chassisfmu.vehicle.description import Axle, Description, MissingError
from chassisfmu.vehicle.linkages.from_curves import CurveKinematics, Kingpin
from chassisfmu.vehicle.linkages.from_data_sheet import SolidKinematics, TwistBeamKinematics
from chassisfmu.vehicle.linkages.maps import AxleMaps, Kinematics, fitted
from chassisfmu.vehicle.steps import step

_OF_THE_STEERING = {
    "RackPerTurn": "rack_per_turn",
    "RackTravel": "rack_travel",
    "RackMass": "rack_mass",
    "RackFriction": "friction",
    "RackDamping": "damping",
    "ColumnStiffness": "column_stiffness",
    "SteeringWheelInertia": "wheel_inertia",
}
OVERRULED_KEYS = {
    **{name: (f"steering.{key}",) for name, key in _OF_THE_STEERING.items()},
    "BeamTorsionRate": ("axle.*.hardpoints.torsion_rate", "axle.*.twist_beam.roll_stiffness"),
    "LeafFriction": ("axle.*.solid.leaf_friction",),
    "ShaftShare": ("axle.*.final_drive_ratio",),
    "AssistTorque": ("steering.assist",),
    "kinematics=tables": ("steering", "axle.*.kingpin", "axle.*.solid", "axle.*.twist_beam"),
}
_USUAL_LOCK = math.radians(35)
_USUAL_TRAVEL, _PAST_A_STOP = 0.1, 0.025  # m
_STEER_INERTIA = 0.7  # of a wheel with its upright about an upright axis, per its spin inertia
_USUAL_SPREAD = math.sqrt(2 / 3)  # a solid axle's radius of gyration per half track
_WELL_FITTED = math.radians(0.02), 2e-4  # rad, m
_USUAL_TRAIL, _DAMPING_RATIO = 0.2, 0.3  # mechanical and pneumatic, per radius; of the free steering on it
_ANY_RACK = 1.0  # m, for an axle that does not follow it
_PATCH_RADIUS = 0.525  # the mean, per root of the tyre's radius times its deflection
_STOP_ALLOWANCE = 1.05  # by which a rack may press into its stop before it leaves the maps


def is_linked(vehicle: Description) -> bool:
    axles = vehicle.own_and_towed_axles
    return vehicle.steering is not None or any(
        axle.mechanism or axle.given.kingpin or axle.is_coupled or axle.given.shares_load for axle in axles
    )


def values(vehicle: Description, assumptions: list[str]) -> dict[str, object]:
    """Return them, and add to the `assumptions`."""
    axles = vehicle.own_and_towed_axles
    is_coupled = any(axle.is_coupled for axle in axles)
    maps = [maps_of(unit, axle, is_coupled) for unit, axle in vehicle.all_axles()]
    if not axles[0].steered:
        raise MissingError("a front axle that steers, to go with hardpoints or [steering]")
    found: dict[str, object] = {
        "kinematics": "coupled" if maps[0].form is COUPLED else "independent",
        "MapSteer": np.stack([each.steer for each in maps], axis=-1),
        "MapPose": np.stack([each.channels for each in maps], axis=-1),
        "MapMinTravel": [each.travel_ends[0] for each in maps],
        "MapMaxTravel": [each.travel_ends[1] for each in maps],
        "MapMaxRack": [_STOP_ALLOWANCE * each.rack_end or _ANY_RACK for each in maps],
        "StrgEnByAxl": [axle is axles[0] for axle in axles],
    }
    if len(axles) > 2:
        found["SharesLoad"] = [axle.given.shares_load for axle in axles]
    for axle, each in zip(axles, maps, strict=True):
        if each.angle_error > _WELL_FITTED[0] or each.length_error > _WELL_FITTED[1]:
            assumptions.append(
                f"the smooth maps of {axle.place} are within {math.degrees(each.angle_error):.2f} deg and "
                f"{each.length_error * 1e3:.1f} mm of its {'linkage' if axle.mechanism else 'curves'} up to their ends"
            )
    if maps[0].form is COUPLED:
        found |= _coupling(axles, assumptions)
    return found | _steering(vehicle, maps[0], assumptions)


def _coupling(axles: Sequence[Axle], assumptions: list[str]) -> dict[str, object]:
    for axle in axles:
        if axle.is_solid and axle.given.roll_inertia is None:
            assumptions.append(f"no {axle.place}.roll_inertia given, so half of its mass is spread along it")
    return {
        "BeamTorsionRate": [axle.torsion_rate for axle in axles],
        "LeafFriction": [axle.given.solid.leaf_friction if axle.given.solid else 0.0 for axle in axles],
        "HousingShare": [float(axle.is_solid) for axle in axles],
        "ShaftShare": [1 / (axle.given.final_drive_ratio or math.inf) for axle in axles],
    }


def _steering(vehicle: Description, front: AxleMaps, assumptions: list[str]) -> dict[str, object]:
    given, axle = vehicle.steering or schema.SteeringSection(), vehicle.axles[0]
    stated = {name: getattr(given, key) for name, key in _OF_THE_STEERING.items() if key in given.model_fields_set}
    ratio, rack_per_turn = shares.steering_gears(vehicle)
    steer_inertia = 2 * _STEER_INERTIA * tire_value(vehicle, axle, key="spin_inertia")
    generic = {
        "RackPerTurn": rack_per_turn,
        "RackTravel": front.rack_end,
        "RackMass": steer_inertia * (2 * math.pi / (ratio * rack_per_turn)) ** 2,
        "SteeringWheelInertia": Steering.SteeringWheelInertia.default,
    }
    levers = [_parking_lever(unit, each) for unit, each in vehicle.all_axles()]
    generic["RackDamping"] = _usual_damping(vehicle, generic | stated, ratio)
    found = generic | stated | {"SteeringRatio": ratio, "ParkingLever": levers}
    if given.assist:
        inputs, torques = zip(*(point for point in given.assist if any(point)), strict=True)
        found |= {"NumAssistPoints": len(inputs), "AssistInput": inputs, "AssistTorque": torques}
    unstated = [f"{_OF_THE_STEERING[name]} = {value:.3g}" for name, value in generic.items() if name not in stated]
    if unstated:
        assumptions.append(f"for the steering, in SI units: {', '.join(unstated)}")
    if not (axle.mechanism or axle.given.kingpin):
        assumptions.append(f"no {axle.place}.kingpin given, so it passes through the wheel centre")
    return found


def _usual_damping(vehicle: Description, steering: Mapping[str, float], ratio: float) -> float:
    """With none, the tyres' lag makes a wheel that is let go swing ever wider."""
    axle, pinion = vehicle.axles[0], steering["RackPerTurn"] / (2 * math.pi)
    trail = _USUAL_TRAIL * axle.need_tire("radius")
    stiffness = axle.wheels * cornering_stiffness(vehicle, axle) * trail / (ratio * pinion) ** 2
    mass = steering["RackMass"] + steering["SteeringWheelInertia"] / pinion**2
    return 2 * _DAMPING_RATIO * math.sqrt(stiffness * mass)


def _parking_lever(vehicle: Description, axle: Axle) -> float:
    deflection = vehicle.design_tire_load(axle) / tire_value(vehicle, axle, key="vertical_rate")
    return _PATCH_RADIUS * math.sqrt(axle.need_tire("radius") * deflection)


def maps_of(vehicle: Description, axle: Axle, is_coupled: bool = False) -> AxleMaps:
    """All axles of an FMU have maps of one form, so one that `is_coupled` sets it for the others."""
    is_coupled = is_coupled or any(each.is_coupled for each in vehicle.own_and_towed_axles)
    return _fitted(kinematics_of(vehicle, axle), is_coupled, _mass_inboard(axle), axle.given.track or 0.0)


def _mass_inboard(axle: Axle) -> float:
    """Return the share of the track by which two point masses lie inboard, that have a solid axle's inertia."""
    if not axle.is_solid:
        return 0.0
    inertia, mass = axle.given.roll_inertia, axle.wheels * (axle.given.unsprung_mass or 0.0)
    spread = 2 * math.sqrt(inertia / mass) / axle.need("track") if inertia and mass else _USUAL_SPREAD
    return (1 - spread) / 2


@step
def _fitted(kinematics: Kinematics, is_coupled: bool, mass_inboard: float, track: float) -> AxleMaps:
    return fitted(kinematics, COUPLED if is_coupled else INDEPENDENT, mass_inboard, track)


def kinematics_of(vehicle: Description, axle: Axle) -> Kinematics:
    """Return where the axle puts its wheels, from its hardpoints or else from its curves."""
    return axle.mechanism or (_from_data_sheet if axle.is_coupled else _from_curves)(
        vehicle.design or vehicle, axle.number
    )


@step
def _from_data_sheet(vehicle: Description, number: int) -> Kinematics:
    axle, bounce = vehicle.axles[number - 1], _from_curves(vehicle, number)
    solid, twist_beam, none = axle.given.solid, axle.given.twist_beam, np.zeros(PATH_DEGREE)
    bounce = replace(bounce, path={**bounce.path, "centre_dy": none, "patch_dy": none})
    track, roll_centre = axle.need("track"), axle.need("roll_centre_height")
    understeering = -1 if number == 1 and not vehicle.is_trailer else 1
    if twist_beam:
        steer = understeering * twist_beam.roll_steer
        return TwistBeamKinematics(bounce, track, roll_centre, steer, twist_beam.roll_camber)
    assert solid
    # Its housing reacts both torques, so either anti-effect sets the one path that it has.
    ahead = bounce.path["centre_dx" if bounce.path["centre_dx"].any() else "patch_dx"]
    bounce = replace(bounce, path={**bounce.path, "centre_dx": ahead, "patch_dx": ahead})
    tracks = solid.spring_track, solid.damper_track or solid.spring_track
    return SolidKinematics(bounce, track, roll_centre, understeering * solid.roll_steer, *tracks)


@step
def _from_curves(vehicle: Description, number: int) -> CurveKinematics:
    axle = vehicle.axles[number - 1]
    given, radius = axle.given.kingpin or schema.KingpinEntry(), axle.need_tire("radius")
    caster = float(axle.angles["caster"]([0.0], [0.0])[0, 0]) if "caster" in axle.angles else 0.0
    trail = radius * math.tan(caster) if given.trail is None else given.trail
    scrub = -radius * math.tan(given.inclination) if given.scrub_radius is None else given.scrub_radius
    stops = (axle.given.rebound_stop, axle.given.bump_stop)
    rebound, bump = (stop.gap + _PAST_A_STOP if stop and stop.gap else _USUAL_TRAVEL for stop in stops)
    measured = [angle.travel_ends for angle in axle.angles.values()] + ([axle.path.ends] if axle.path else [])
    gain = rack_end = 0.0
    if axle.steered:
        ratio, rack_per_turn = shares.steering_gears(vehicle)
        gain = 2 * math.pi / ((ratio if number == 1 else axle.need("steering_ratio")) * rack_per_turn)
        measured_lock = np.abs(overlap(*(angle.steer_ends for angle in axle.angles.values()))).min()
        usual = (
            min(_USUAL_LOCK, measured_lock) / gain if number == 1 else kinematics_of(vehicle, vehicle.axles[0]).rack_end
        )
        rack_end = (vehicle.steering and vehicle.steering.rack_travel) or usual
        if gain * rack_end > math.radians(60):
            raise InputError(f"steering.rack_travel would steer the wheels by {math.degrees(gain * rack_end):.0f} deg")
    path, kingpin = wheel_paths.coefficients(vehicle, axle), Kingpin(given.inclination, caster, scrub, trail)
    return CurveKinematics(axle.angles, path, radius, kingpin, gain, overlap((-rebound, bump), *measured), rack_end)
