"""A loaded vehicle's tables, looked up by SciPy."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator


def _lookup(vehicle, table, axes, coordinates):
    values = vehicle.configurations["MappedSuspension"].values
    grid = [values[f"f_susp_{axis}_bp"] for axis in axes]
    varying = [index for index, points in enumerate(grid) if len(points) > 1]
    data = values[table].reshape([len(grid[index]) for index in varying] + [-1])
    lookup = RegularGridInterpolator([grid[index] for index in varying], data, bounds_error=False, fill_value=None)
    coordinates = np.broadcast_arrays(*coordinates)
    return lookup(tuple(coordinates[index] for index in varying)).T


def force_energy_power(vehicle, travel=0.0, speed=0.0, axle=1):
    return _lookup(vehicle, "f_susp_fmz", ("dz", "dzdot", "strgdelta", "axl"), (travel, speed, 0.0, axle))[[0, 2, 3]]


def force(vehicle, travel=0.0, speed=0.0, axle=1):
    return force_energy_power(vehicle, travel, speed, axle)[0]


def degrees(vehicle, travel, steer=0.0, axle=1):
    """Camber, caster and toe."""
    assert vehicle.configurations["MappedSuspension"].values["geometry_axis"] == "compression"
    return np.degrees(_lookup(vehicle, "f_susp_geom", ("dz", "strgdelta", "axl"), (travel, np.radians(steer), axle)))
