"""The generated maps, with the user's points over them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.modelling.configuration import Values
from chassisfmu.vehicle.curves.curve import overlap
from chassisfmu.vehicle.curves.kinematics import ANGLES
from chassisfmu.vehicle.curves.paths import displacement
from chassisfmu.vehicle.curves.steer_maps import SteerMap
from chassisfmu.vehicle.derive.rates import angles_at, force_at
from chassisfmu.vehicle.description import Axle
from chassisfmu.vehicle.loading import Vehicle
from chassisfmu.vehicle.tires.plot import TIRE_PANELS, distinct_tires, draw_tire

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_MOST_STEER_ANGLES = 5
_ROW_HEIGHT = 2.4  # inches
_PATH_REACH = 0.1  # m
_PATH_LINES = {
    "patch_dx": ("PathPatchX", "C0", "-"),
    "centre_dx": ("PathCentreX", "C0", "--"),
    "patch_dy": ("PathPatchY", "C1", "-"),
    "centre_dy": ("PathCentreY", "C1", "--"),
}
_BESIDE: dict[str, Any] = {"fontsize": "small", "loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
_DOTS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markersize": 3.5, "markerfacecolor": "none"}


def plot_maps(vehicle: Vehicle, with_tires: bool = True) -> "Figure":
    """Return a figure with a column for each axle: spring, damper, angles, path and lift, all at the wheel.

    Lines are read from what goes into the FMU, and circles are the user's points.
    A tyre from a .tir file gets a column of its own.
    """
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    if vehicle.suspension is None:
        raise InputError(f"{vehicle.path}: has no maps to plot: {vehicle.left_out['MappedSuspension']}")
    suspension, car = vehicle.suspension.values, vehicle.configurations.get("FullVehicle")
    count, described = suspension["NumAxl"], vehicle.description.axles
    tires = distinct_tires(car) if with_tires else {}
    paths = car.values if car and car.values["wheel_path"] == "curved" and count == 2 else None
    has_lift = suspension["f_strg_force"].any()
    rows = 2 + len(ANGLES) + bool(paths) + has_lift
    figure = Figure(figsize=(max(4.6 * (count + len(tires)), 6), _ROW_HEIGHT * rows), layout="constrained")
    figure.suptitle(vehicle.name, parse_math=False)
    columns = figure.subplots(rows, count + len(tires), squeeze=False).T
    for (title, tire), column in zip(tires.items(), columns[count:], strict=True):
        column[0].set_title(title)
        draw_tire(column[:TIRE_PANELS], tire)
    for number, column in enumerate(columns[:count], 1):
        axle = described[number - 1] if described else None
        column[0].set_title(f"Axle {number}")
        _draw_forces(column[0], column[1], suspension, number, axle)
        _draw_angles(column[2:5], suspension, number, axle)
        if paths:
            _draw_path(column[5], paths, number, axle)
        if has_lift and axle and axle.steering_lift:
            _draw_lift(column[-1], axle.steering_lift)
    for axes in columns.flat:
        if axes.has_data():
            axes.grid(alpha=0.3)
        else:
            axes.remove()
    keys = [
        Line2D([], [], color="C0", label="the FMU"),
        Line2D([], [], color="k", label="your points", **_DOTS),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _draw_forces(spring_axes: "Axes", damper_axes: "Axes", suspension: Values, number: int, axle: Axle | None) -> None:
    travel, speed = suspension["f_susp_dz_bp"], suspension["f_susp_dzdot_bp"]
    at_rest = force_at(suspension, number, [0.0], [0.0])[0, 0]
    spring_axes.plot(travel * 1e3, force_at(suspension, number, travel, [0.0])[:, 0] / 1e3)
    spring_axes.set(xlabel="Wheel compression [mm]", ylabel="Spring and stops [kN]")
    damper_axes.plot(speed, (force_at(suspension, number, [0.0], speed)[0] - at_rest) / 1e3)
    damper_axes.set(xlabel="Wheel speed in compression [m/s]", ylabel="Damper [kN]")
    if axle and axle.spring:
        elements = [axle.spring, *axle.stops]
        for element in elements:
            if points := element.points:  # on top of what the other elements add there
                others = sum(other.curve(points.x) for other in elements if other is not element)
                spring_axes.plot(points.x * 1e3, (points.y + others) / 1e3, color="k", **_DOTS)
    if axle and axle.damper and (points := axle.damper.points):
        damper_axes.plot(points.x, points.y / 1e3, color="k", **_DOTS)


def _draw_angles(column: Sequence["Axes"], suspension: Values, number: int, axle: Axle | None) -> None:
    travel = suspension["f_susp_dz_bp"] * (1 if suspension["geometry_axis"] == "compression" else -1)
    usual_steer = np.zeros(1) if axle else suspension["f_susp_strgdelta_bp"]
    for channel, (name, axes) in enumerate(zip(ANGLES, column, strict=True)):
        given = axle.angles.get(name) if axle else None
        steer = given.steer if given else usual_steer
        shown = np.unique(np.linspace(0, len(steer) - 1, _MOST_STEER_ANGLES).round().astype(int))
        if not suspension["StrgEnByAxl"][number - 1]:
            shown = np.argsort(np.abs(steer))[:1]
        for index in shown:
            angle = angles_at(suspension, number, travel, float(steer[index]))[channel]
            axes.plot(travel * 1e3, np.degrees(angle), label=f"{np.degrees(steer[index]):.3g}°")
            if given and given.points:
                axes.plot(given.points[index].x * 1e3, np.degrees(given.points[index].y), color="k", **_DOTS)
        axes.set(xlabel="Wheel compression [mm]", ylabel=f"{name.capitalize()} [deg]")
        if len(shown) > 1:
            axes.legend(title="Steer", **_BESIDE)


def _draw_path(axes: "Axes", car: Values, number: int, axle: Axle | None) -> None:
    measured = axle.path.points if axle and axle.path else {}
    travel = np.linspace(*axle.path.ends if axle and axle.path else (-_PATH_REACH, _PATH_REACH), 41)
    for key, (name, colour, dashes) in _PATH_LINES.items():
        moved = displacement(np.array(car[name])[:, number - 1], travel)
        axes.plot(travel * 1e3, moved * 1e3, dashes, color=colour, label=key.replace("_", " "))
        if key in measured:
            axes.plot(measured[key].x * 1e3, measured[key].y * 1e3, color="k", alpha=0.4, **_DOTS)
    axes.set(xlabel="Wheel compression [mm]", ylabel="Forward, inboard [mm]")
    axes.legend(**_BESIDE)


def _draw_lift(axes: "Axes", lift: SteerMap) -> None:
    low, high = overlap(*(curve.ends for curve in lift.curves), (-_PATH_REACH, _PATH_REACH))
    travels = [low / 2, 0.0, high / 2]
    for travel, force in zip(travels, lift(travels, lift.steer), strict=True):
        axes.plot(np.degrees(lift.steer), force, label=f"{travel * 1e3:.0f} mm")
    axes.set(xlabel="Steer [deg]", ylabel="Lift from steering [N]")
    axes.legend(title="Travel", **_BESIDE)
