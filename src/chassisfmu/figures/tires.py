"""The steady forces of a tyre property file."""

import math
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.files import to_si
from chassisfmu.storage import FilePath

if TYPE_CHECKING:
    from chassisfmu.vehicle.tires.rig import TireForces


def tire_forces(
    file: FilePath,
    load: ArrayLike | None = None,
    slip_ratio: ArrayLike = 0.0,
    slip_angle: ArrayLike = 0.0,
    inclination: ArrayLike = 0.0,
    *,
    speed: ArrayLike | None = None,
    pressure: float | str | None = None,
    coefficients: Mapping[str, float] | None = None,
    beyond_ranges: str | None = None,
) -> "TireForces":
    """Return Fx, Fy, Mx, My and Mz of a .tir file, in its own ISO axes, from the tyre that FullVehicle runs.

    The conditions are numbers or arrays in SI, which broadcast, or texts like "3 deg". The load, speed and pressure
    are by default the file's. `coefficients` go before the file's, like {"LMUY": 0.8}.
    Beyond a range of the file it warns, unless `beyond_ranges` says to "clamp" or to "extend" the formula.
    """
    # The tracer is kept out of `import chassisfmu.figures`, which cached runs start without.
    from chassisfmu.vehicle.tires.property_file import read_tire
    from chassisfmu.vehicle.tires.rig import TireRig

    if beyond_ranges not in (None, "clamp", "extend"):
        raise InputError(f"beyond_ranges = {beyond_ranges!r}: choose from clamp, extend")
    inflation = None if pressure is None else float(_condition("pressure", pressure, "Pa"))
    tire = read_tire(Path(file), inflation, coefficients, beyond_ranges)
    for doubt in tire.doubts.values():
        warnings.warn(doubt, stacklevel=2)
    # Where the file is silent a car gets generic values, but here there is no such force.
    silent = {"TireCamberStiffness": 0.0, "TireTrail": 0.0, "TireRollRes": 0.0, "WhlRadius": 1.0}
    rig = TireRig(silent | tire.parameters(tire.nominal_load))
    conditions = [
        _condition("load", tire.nominal_load if load is None else load, "N"),
        _condition("slip_ratio", slip_ratio, "1"),
        _condition("slip_angle", slip_angle, "rad"),
        _condition("inclination", inclination, "rad"),
        _condition("speed", rig.coefficients.LONGVL if speed is None else speed, "m/s"),
    ]
    try:
        np.broadcast_shapes(*(condition.shape for condition in conditions))
    except ValueError:
        shapes = ", ".join(str(condition.shape) for condition in conditions if condition.ndim)
        raise InputError(f"the conditions' shapes {shapes} do not broadcast; for a grid, use x[:, None]") from None
    forces = rig.forces(*conditions)
    if forces.ranges_left and not beyond_ranges:
        warnings.warn(
            f"{file}: some points lie beyond its range of {' and '.join(forces.ranges_left)}. Load and inclination "
            'are clamped there; beyond_ranges="extend" uses the formula beyond them',
            stacklevel=2,
        )
    return forces


def _condition(name: str, value: ArrayLike, unit: str) -> np.ndarray:
    try:
        array = np.asarray(to_si(value, unit) if isinstance(value, str) else value, float)
    except (InputError, TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None
    if not np.isfinite(array).all():
        raise InputError(f"{name}: must be finite")
    if unit == "rad" and (np.abs(array) > math.pi / 2 + 1e-4).any():
        raise InputError(f"{name}: is in radians, and at most a right angle; convert degrees with numpy.radians")
    if name == "load" and (array < 0).any():
        raise InputError("load: must not be negative; in a .tir file's axes it is positive")
    return array
