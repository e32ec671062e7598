"""The vehicle file: from an engineer's masses, lengths and measured curves to the values of every model."""

from chassisfmu.vehicle.derive.design_figures import DesignFigure
from chassisfmu.vehicle.examples import write_example
from chassisfmu.vehicle.loading import Vehicle, load
from chassisfmu.vehicle.plot import plot_maps

__all__ = ["DesignFigure", "Vehicle", "load", "plot_maps", "write_example"]
