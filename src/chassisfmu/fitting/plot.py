"""A run over its log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chassisfmu.numerics import envelope
from chassisfmu.plotting import label, save
from chassisfmu.storage import FilePath

if TYPE_CHECKING:
    from chassisfmu.fitting.comparison import Comparison

_IN_DEGREES = {"rad": "deg", "rad/s": "deg/s"}
_LOG_COLOUR, _MODEL_COLOUR, _HELD_BACK_COLOUR = "#8a939d", "#1f62b5", "#fff1cc"
_LEFT_OUT_COLOUR = "#e9ebee"


def _shown_unit(unit: str) -> tuple[str, float]:
    """Return the unit in which people read a signal, and its factor."""
    return (_IN_DEGREES[unit], np.degrees(1)) if unit in _IN_DEGREES else (unit, 1.0)


def plot_overlays(comparisons: "Sequence[Comparison]", path: FilePath | None = None) -> Figure:
    """Give each log a group of panels, with one for each channel. With `path`, save the figure too."""
    counts = [len(comparison.measured) for comparison in comparisons]
    figure = Figure(figsize=(11.4, 0.4 + sum(0.4 + 1.9 * count for count in counts)), layout="constrained")
    grid = figure.add_gridspec(len(comparisons), height_ratios=counts)
    for number, comparison in enumerate(comparisons):
        panels = grid[number].subgridspec(counts[number], 1).subplots(sharex=True, squeeze=False)[:, 0]
        for axes, name in zip(panels, comparison.measured, strict=True):
            _overlay(axes, comparison, name)
        panels[-1].set_xlabel("time [s]" if len(comparisons) == 1 else f"time in log {number + 1} [s]")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    if path is not None:
        save(figure, path)
    return figure


def _overlay(axes: Axes, comparison: "Comparison", name: str) -> None:
    unit, factor = _shown_unit(comparison.units[name])
    channel = comparison.measured[name]
    axes.plot(*envelope(channel.times, factor * channel.values), color=_LOG_COLOUR, linewidth=0.8, label="log")
    simulated = factor * comparison.simulated[name]
    axes.plot(*envelope(channel.times, simulated), color=_MODEL_COLOUR, linewidth=1.1, label="model")
    for number, span in enumerate(comparison.held_back):
        axes.axvspan(*span, color=_HELD_BACK_COLOUR, zorder=0, label=None if number else "held back from the fit")
    for number, span in enumerate(comparison.left_out):  # on top, to hide the lines across it
        axes.axvspan(*span, color=_LEFT_OUT_COLOUR, zorder=3, label=None if number else "left out: a gap in the log")
    axes.set_ylabel(label(name, unit))
    axes.set_title(f"RMS error {factor * comparison.rms[name]:.3g} {unit}", loc="right", fontsize="small", pad=3)
    axes.margins(x=0)
    axes.grid(alpha=0.3)
