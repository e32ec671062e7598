"""The steady curves of a car's Magic Formula tyres, as its FMU runs them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from chassisfmu.modelling.configuration import Configuration, Values
from chassisfmu.models.parts.magic_formula import MagicFormula
from chassisfmu.vehicle.tires.rig import TireRig

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIRE_PANELS = 5
# Those that differ between axles with the same tyre, or that no steady curve shows.
_NOT_DRAWN = ("WhlRadius", "TireKz", "TireCz", "TireRelaxX", "TireRelaxY", "TireRollRes")
_LOADS = (0.5, 1.0, 1.5)  # in nominal loads
_SLIP_RATIOS = np.sinh(np.linspace(-3.5, 3.5, 141)) / np.sinh(3.5)  # closer where the force bends
_SLIP_ANGLES = np.linspace(-16, 16, 129)  # deg
_HELD_ANGLES = (2, 4, 8)  # deg
_SMALL_ANGLE = 1e-3  # rad


def distinct_tires(car: Configuration | None) -> dict[str, Values]:
    """Return the parameters of FullVehicle's tyres by a title: none for the simple tyre, and one if all are alike."""
    if car is None or car.values.get("tire") != "magic_formula":
        return {}
    names = ["WhlRadius", *(f"Tire{name}" for name in MagicFormula.declarations() if f"Tire{name}" in car.values)]
    front, rear = ({name: np.asarray(car.values[name])[..., axle] for name in names} for axle in (0, 1))
    return {"Tyre": front} if look_alike(front, rear) else {"Front tyre": front, "Rear tyre": rear}


def look_alike(one: Values, other: Values) -> bool:
    return all(np.array_equal(one[name], other[name]) for name in one if name not in _NOT_DRAWN)


def draw_tire(panels: Sequence["Axes"], parameters: Values) -> None:
    """Draw into TIRE_PANELS axes, with the signs of the tyre's file."""
    along, across, aligning, ellipse, stiffness = panels
    rig, nominal = TireRig(parameters), float(parameters["TireFzNom"])
    for load in nominal * np.array(_LOADS):
        steered, label = rig.forces(load, slip_angle=np.radians(_SLIP_ANGLES)), f"{load / 1e3:.2g} kN"
        along.plot(100 * _SLIP_RATIOS, rig.forces(load, slip_ratio=_SLIP_RATIOS).Fx / 1e3, label=label)
        across.plot(_SLIP_ANGLES, steered.Fy / 1e3, label=label)
        aligning.plot(_SLIP_ANGLES, steered.Mz, label=label)
    along.set(xlabel="Slip ratio [%]", ylabel="Fx [kN]")
    along.legend(title="Load", fontsize="small", title_fontsize="small", loc="upper left", frameon=False)
    across.set(xlabel="Slip angle [deg]", ylabel="Fy, to the left [kN]")
    aligning.set(xlabel="Slip angle [deg]", ylabel="Mz [N m]")

    for angle in _HELD_ANGLES:
        combined = rig.forces(nominal, _SLIP_RATIOS, -np.radians(angle))
        ellipse.plot(combined.Fx / 1e3, combined.Fy / 1e3, color="C1")
        top = (0, combined.Fy[len(_SLIP_RATIOS) // 2] / 1e3)
        ellipse.annotate(f"−{angle}°", top, (0, -3), textcoords="offset points", ha="center", va="top", size="small")
    ellipse.set(xlabel=f"Fx at a load of {nominal / 1e3:.2g} kN [kN]", ylabel="Fy [kN]", ylim=(0, None))

    loads = nominal * np.linspace(0, 2.5, 51)
    left, right = rig.forces(loads, slip_angle=[[-_SMALL_ANGLE], [_SMALL_ANGLE]]).Fy
    stiffness.plot(loads / 1e3, (left - right) / np.degrees(2 * _SMALL_ANGLE), color="0.25")
    stiffness.set(xlabel="Load [kN]", ylabel="Cornering stiffness [N/deg]", ylim=(0, None))
    for axes in panels:
        axes.grid(alpha=0.3)
