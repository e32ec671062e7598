"""Each model's values, as far as they follow from the physical description."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from chassisfmu.vehicle import cornering, maps
from chassisfmu.vehicle.description import Axle, Description, MissingError
from chassisfmu.vehicle.rates import Rates
from chassisfmu.vehicle.tires import TIRE_VALUES, generic_values, tire_value

# A bar that is given by its roll stiffness gets a long arm, which keeps it linear.
_LONG_ARM = 1.0
FOUR_WHEELS = "two axles with two wheels each"

Recipes = Mapping[str, Callable[[], Any]]


@dataclass
class Derived:
    values: dict[str, Any] = field(default_factory=dict)
    lacking: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by value: what the file does not say
    assumptions: list[str] = field(default_factory=list)

    def add(self, recipes: Recipes) -> "Derived":
        for name, recipe in recipes.items():
            try:
                self.values[name] = recipe()
            except MissingError as missing:
                self.lacking[name] = missing.args
        return self


@dataclass(frozen=True)
class Suspension:
    """The suspension that the other models ride on: MappedSuspension's values, and what they lack."""

    derived: Derived
    rates: Sequence[Rates]

    def need_rates(self) -> Sequence[Rates]:
        if not self.rates:
            raise MissingError(*(key for keys in self.derived.lacking.values() for key in keys))
        return self.rates


def mapped_suspension(vehicle: Description, has_tables: bool) -> Derived:
    axles, derived = vehicle.axles, Derived()
    if axles:
        derived.values = {
            "NumAxl": len(axles),
            "NumTracksByAxl": [axle.wheels for axle in axles],
            "StrgEnByAxl": [axle.steered for axle in axles],
        }
    if any(axle.given.anti_roll_bar for axle in axles):
        derived.values |= {"AntiSwayEnByAxl": [bool(axle.given.anti_roll_bar) for axle in axles], "AntiSwayNtrlAng": 0}
        derived.add(
            {
                "AntiSwayR": lambda: [_bar_arm(axle) for axle in axles],
                "AntiSwayTrsK": lambda: [_bar_torsion_rate(axle) for axle in axles],
            }
        )
    if not has_tables:
        derived.add({"tables": lambda: maps.generate(axles)})
        derived.values |= derived.values.pop("tables", {})
    return derived


def _bar_arm(axle: Axle) -> float:
    bar = axle.given.anti_roll_bar
    return bar.arm / bar.motion_ratio if bar and bar.arm else _LONG_ARM


def _bar_torsion_rate(axle: Axle) -> float:
    bar = axle.given.anti_roll_bar
    if bar and bar.roll_stiffness is not None:
        return bar.roll_stiffness * (_LONG_ARM / axle.need("track")) ** 2
    return (bar and bar.torsion_rate) or 0.0


def _two_axles(vehicle: Description) -> tuple[Axle, Axle]:
    if len(vehicle.axles) != 2:
        raise MissingError(f"two axles (the file has {len(vehicle.axles)})")
    return vehicle.axles[0], vehicle.axles[1]


def half_car(vehicle: Description, suspension: Suspension) -> Derived:
    def per_side(index: int, name: str) -> float:
        _two_axles(vehicle)
        rates = suspension.need_rates()
        return getattr(rates[index], name) * rates[index].wheels / 2

    return Derived({"g": vehicle.gravity}).add(
        {
            "Lf": lambda: vehicle.lever(_two_axles(vehicle)[0]),
            "Lr": lambda: -vehicle.lever(_two_axles(vehicle)[1]),
            "Mb": lambda: vehicle.need("mass"),
            "Iyy": lambda: vehicle.need("pitch_inertia"),
            "kf": lambda: per_side(0, "spring"),
            "kr": lambda: per_side(1, "spring"),
            "cf": lambda: per_side(0, "damping"),
            "cr": lambda: per_side(1, "damping"),
        }
    )


def bicycle(vehicle: Description, suspension: Suspension) -> Derived:
    def whole() -> cornering.WholeMass:
        _two_axles(vehicle)
        return cornering.whole_mass(vehicle)

    def yaw_inertia() -> float:
        wheels = sum(
            axle.given.unsprung_mass
            * axle.wheels
            * (lever**2 + (axle.need("track") ** 2 / 4 if axle.wheels > 1 else 0))
            for axle, lever in zip(vehicle.axles, whole().levers, strict=True)
            if axle.given.unsprung_mass
        )
        return vehicle.need("yaw_inertia") + vehicle.need("mass") * whole().shift ** 2 + wheels

    def stiffnesses() -> list[float]:
        _two_axles(vehicle)
        tires_alone = cornering.tire_stiffnesses(vehicle)
        try:
            effective = cornering.effective_stiffnesses(vehicle, suspension.need_rates())
        except MissingError as missing:
            derived.assumptions.append(
                f"Cf and Cr are the tyres' alone; to take in the suspension they need {', '.join(missing.args)}"
            )
            return tires_alone
        used = ("nominal_load", "camber_stiffness", "cornering_peak_load", "pneumatic_trail", "rolling_resistance")
        if generic := [rule for rule in generic_values(vehicle) if rule.startswith(used)]:
            derived.assumptions.append(f"generic tyre values in Cf and Cr: {', '.join(generic)}")
        return effective

    derived = Derived()
    if any(axle.given.unsprung_mass is None for axle in vehicle.axles):
        derived.assumptions.append("no unsprung_mass given, so the wheels weigh nothing")
    derived.add(
        {
            "m": lambda: whole().mass,
            "Iz": yaw_inertia,
            "lf": lambda: whole().levers[0],
            "lr": lambda: -whole().levers[1],
            "C": stiffnesses,
        }
    )
    if "C" in derived.values:
        derived.values["Cf"], derived.values["Cr"] = derived.values.pop("C")
    else:
        derived.lacking["Cf"] = derived.lacking["Cr"] = derived.lacking.pop("C")
    return derived


def full_vehicle(vehicle: Description, suspension: Suspension) -> Derived:
    def per_axle(value: Callable[[Axle], float]) -> list[float]:
        return [value(axle) for axle in _two_axles(vehicle)]

    shared = suspension.derived
    wheels = shared.values.get("NumTracksByAxl", 2)
    derived = Derived({"g": vehicle.gravity})
    if shared.values.get("NumAxl", 2) == 2 and wheels in (2, [2, 2]):
        derived.values |= shared.values
        derived.lacking |= shared.lacking
    else:
        derived.lacking["tables"] = (FOUR_WHEELS,)
    if vehicle.is_given:
        derived.values["DragArea"] = vehicle.body.drag_area or 0.0
        if vehicle.body.drag_area is None:
            derived.assumptions.append("no body.drag_area given, so no drag")
    if generic := generic_values(vehicle):
        derived.assumptions.append(f"generic tyre values: {', '.join(generic)}")
    return derived.add(
        {
            "Mb": lambda: vehicle.need("mass"),
            "Ixx": lambda: vehicle.need("roll_inertia"),
            "Iyy": lambda: vehicle.need("pitch_inertia"),
            "Izz": lambda: vehicle.need("yaw_inertia"),
            "lf": lambda: vehicle.lever(_two_axles(vehicle)[0]),
            "lr": lambda: -vehicle.lever(_two_axles(vehicle)[1]),
            "hcg": lambda: vehicle.need("cg_height"),
            "TrackWidth": lambda: per_axle(lambda axle: axle.need("track")),
            "WhlMass": lambda: per_axle(lambda axle: axle.need("unsprung_mass")),
            **{
                value.parameter: partial(per_axle, partial(tire_value, vehicle, key=key))
                for key, value in TIRE_VALUES.items()
            },
        }
    )
