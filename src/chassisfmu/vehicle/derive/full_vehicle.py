"""FullVehicle's values."""

from collections.abc import Callable, Iterable
from functools import partial

from chassisfmu.models import FullVehicle
from chassisfmu.vehicle import schema
from chassisfmu.vehicle.derive import linked, mapped_suspension, shares, wheel_paths
from chassisfmu.vehicle.derive.derived import Derived, SharedSuspension
from chassisfmu.vehicle.derive.tires import generic_values, tire_keys, tire_value
from chassisfmu.vehicle.description import Axle, Description
from chassisfmu.vehicle.schema import TIRE_KEYS
from chassisfmu.vehicle.steps import step

FOUR_WHEELS = "two axles with two wheels each"

_OF_THE_BODY = {"Mb": "mass", "Ixx": "roll_inertia", "Iyy": "pitch_inertia", "Izz": "yaw_inertia", "hcg": "cg_height"}
_OF_AN_AXLE = {"TrackWidth": "track", "WhlMass": "unsprung_mass"}
_COMPLIANCES = {
    "ToePerFx": "toe_per_longitudinal_force",
    "ToePerFy": "toe_per_side_force",
    "ToePerMz": "toe_per_aligning_moment",
    "CamberPerFx": "camber_per_longitudinal_force",
    "CamberPerFy": "camber_per_side_force",
    "CamberPerMz": "camber_per_aligning_moment",
}

# For each value or choice, the file's keys that have no effect once the model's own section sets it.
OVERRULED_KEYS = {
    **mapped_suspension.OVERRULED_KEYS,
    **wheel_paths.OVERRULED_KEYS,
    **linked.OVERRULED_KEYS,
    **{name: (f"body.{key}",) for name, key in _OF_THE_BODY.items()},
    **{name: (f"axle.*.{key}",) for name, key in _OF_AN_AXLE.items()},
    **{name: (f"axle.*.compliance.{key}",) for name, key in _COMPLIANCES.items()},
    **{rule.parameter: (f"tire.{key}", f"axle.*.tire.{key}") for key, rule in TIRE_KEYS.items()},
    "compliance=rigid": ("axle.*.compliance",),
    "tire=simple": ("tire.coefficients", "axle.*.tire.coefficients"),
    "g": ("gravity",),
    "lf": ("body.cg_position", "axle.1.position"),
    "lr": ("body.cg_position", "axle.2.position"),
    "DragArea": ("body.drag_area",),
    "DownforceArea": ("axle.*.downforce_area",),
    "DriveShare": ("axle.*.driven", "axle.*.drive_share"),
    "BrakeShare": ("axle.*.brake_share",),
    "SteeringRatio": ("axle.*.steering_ratio",),
    "LoadOn": ("load.*.on",),
    "LoadMass": ("load.*.mass",),
}


def derive(vehicle: Description, suspension: SharedSuspension) -> Derived:
    own, shared = on_any_suspension(vehicle), suspension.derived
    if shared.values.get("NumAxl", 2) != 2 or shared.values.get("NumTracksByAxl", 2) not in (2, [2, 2]):
        shared = Derived(lacking={"tables": (FOUR_WHEELS,)}, generic=shared.generic)
    generic = _generic(vehicle) | shared.generic
    values = own.values | shared.values
    if "kinematics" in values:  # The linkages give the angles.
        values.pop("CasterLeanEnByAxl", None)
    return Derived(values, shared.lacking | own.lacking, own.assumptions, generic)


@step
def on_any_suspension(vehicle: Description) -> Derived:
    """Return all values but those that it shares with MappedSuspension."""

    def per_axle(value: Callable[[Axle], float]) -> list[float]:
        return [value(axle) for axle in vehicle.two_axles()]

    derived = Derived({"g": vehicle.gravity})
    if vehicle.is_given:
        derived.values["DragArea"] = vehicle.body.drag_area or 0.0
        if vehicle.body.drag_area is None:
            derived.assumptions.append("no body.drag_area given, so no drag")
    if generic := generic_values(vehicle):
        derived.assumptions.append(f"generic tyre values: {', '.join(generic)}")
    keys = tire_keys(vehicle.axles[0]) if vehicle.axles else list(TIRE_KEYS)
    derived.add(
        {
            **{name: partial(vehicle.need, key) for name, key in _OF_THE_BODY.items()},
            "lf": lambda: vehicle.lever(vehicle.two_axles()[0]),
            "lr": lambda: -vehicle.lever(vehicle.two_axles()[1]),
            **{name: partial(per_axle, partial(Axle.need, key=key)) for name, key in _OF_AN_AXLE.items()},
            **{TIRE_KEYS[key].parameter: partial(per_axle, partial(tire_value, vehicle, key=key)) for key in keys},
        }
    )
    if len(vehicle.axles) == 2:
        _add_driver(vehicle, derived)
        _add_options(vehicle, derived)
    return derived


@step
def _generic(vehicle: Description) -> set[str]:
    """Return the values whose keys the file leaves out."""
    axles = [axle.given for axle in vehicle.axles]
    on_axles = {key for axle in axles for key in axle.model_fields_set}
    compliances = {key for axle in axles if axle.compliance for key in axle.compliance.model_fields_set}
    is_stated = {
        "g": vehicle.states_gravity,
        "DragArea": vehicle.body.drag_area is not None,
        "DownforceArea": "downforce_area" in on_axles,
        "DriveShare": "driven" in on_axles or "drive_share" in on_axles,
        "BrakeShare": "brake_share" in on_axles,
        "SteeringRatio": shares.steering_ratio(vehicle) is not None,
        "LoadOn": any("on" in load.model_fields_set for load in vehicle.loads.values()),
        **{name: key in compliances for name, key in _COMPLIANCES.items()},
        **{
            rule.parameter: any(getattr(axle.tire, key) is not None for axle in vehicle.axles)
            for key, rule in TIRE_KEYS.items()
        },
    }
    return {name for name, stated in is_stated.items() if not stated}


def _add_driver(vehicle: Description, derived: Derived) -> None:
    axles = [axle.given for axle in vehicle.axles]
    ratio = shares.steering_ratio(vehicle)
    derived.values |= {
        "DriveShare": shares.drive_shares(vehicle),
        "BrakeShare": shares.brake_shares(vehicle),
        "SteeringRatio": ratio or FullVehicle.SteeringRatio.default,
    }
    generic = []
    if all(axle.driven is None and axle.drive_share is None for axle in axles):
        generic.append("both axles are driven")
    if all(axle.brake_share is None for axle in axles):
        generic.append(f"the front's brake_share is {derived.values['BrakeShare'][0]:g}")
    if ratio is None:
        generic.append(f"the steering_ratio is {derived.values['SteeringRatio']:g}")
    if generic:
        derived.assumptions.append(f"for a driver, {', '.join(generic)}")


def _add_options(vehicle: Description, derived: Derived) -> None:
    """Add what a car has only if its file asks for it."""
    axles = vehicle.axles
    derived.values["DownforceArea"] = [axle.given.downforce_area for axle in axles]
    if axles[0].tire_file and axles[1].tire_file:
        derived.values["tire"] = "magic_formula"
        for name, front in axles[0].tire_file.items():
            rear = axles[1].tire_file[name]
            pairs = zip(front, rear, strict=True) if isinstance(front, list) and isinstance(rear, list) else None
            derived.values[name] = list(pairs) if pairs else [front, rear]
    if linked.is_linked(vehicle):
        derived.add_group("kinematics", lambda: linked.values(vehicle, derived.assumptions))
    elif any(axle.given.has_path for axle in axles):
        derived.add_group("wheel_path", partial(wheel_paths.path_values, vehicle))
    if any(axle.given.compliance for axle in axles):
        entries = [axle.given.compliance or schema.ComplianceEntry() for axle in axles]
        derived.values["compliance"] = "linear"
        derived.values |= {name: [getattr(entry, key) for entry in entries] for name, key in _COMPLIANCES.items()}
    if loads := vehicle.loads.values():
        derived.values["NumLoads"] = len(loads)
        derived.values |= {"LoadOn": [load.on for load in loads], "LoadMass": [load.mass for load in loads]}
        derived.add({"LoadPosition": partial(_in_body_axes, vehicle, loads)})
    if sensors := vehicle.sensors:
        derived.values["sensors"] = " ".join(sensors)
        derived.add({f"sensor.{name}.place": partial(_place, vehicle, point) for name, point in sensors.items()})


def _in_body_axes(vehicle: Description, points: Iterable[schema.PointSection]) -> list[list[float]]:
    return [list(along) for along in zip(*(_place(vehicle, point) for point in points), strict=True)]


def _place(vehicle: Description, point: schema.PointSection) -> list[float]:
    return [vehicle.need("cg_position") - point.position, point.right, vehicle.need("cg_height") - point.height]
