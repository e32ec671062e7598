"""HalfCar's values."""

from chassisfmu.vehicle.derive.derived import Derived, SharedSuspension
from chassisfmu.vehicle.description import Description

# For each value, the file's keys that have no effect once the model's own section sets it.
OVERRULED_KEYS = {
    "g": ("gravity",),
    "Lf": ("body.cg_position", "axle.1.position"),
    "Lr": ("body.cg_position", "axle.2.position"),
    "Mb": ("body.mass", "load"),
    "Iyy": ("body.pitch_inertia",),
    "kf": ("axle.1.spring",),
    "kr": ("axle.2.spring",),
    "cf": ("axle.1.damper",),
    "cr": ("axle.2.damper",),
}


def derive(vehicle: Description, suspension: SharedSuspension) -> Derived:
    vehicle = vehicle.laden()

    def per_side(index: int, name: str) -> float:
        vehicle.two_axles()
        rates = suspension.need_rates()
        return getattr(rates[index], name) * rates[index].wheels / 2

    return Derived({"g": vehicle.gravity}, generic=set() if vehicle.states_gravity else {"g"}).add(
        {
            "Lf": lambda: vehicle.lever(vehicle.two_axles()[0]),
            "Lr": lambda: -vehicle.lever(vehicle.two_axles()[1]),
            "Mb": lambda: vehicle.need("mass"),
            "Iyy": lambda: vehicle.need("pitch_inertia"),
            "kf": lambda: per_side(0, "spring"),
            "kr": lambda: per_side(1, "spring"),
            "cf": lambda: per_side(0, "damping"),
            "cr": lambda: per_side(1, "damping"),
        }
    )
