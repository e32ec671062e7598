"""Charts as matplotlib figures: of one car, or of two on shared axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FormatStrFormatter, LogLocator, MaxNLocator, NullLocator

from chassisfmu.errors import InputError
from chassisfmu.figures.charts import FREQUENCY, Chart, Line, charts_of
from chassisfmu.plotting import envelope, save
from chassisfmu.storage import FilePath

if TYPE_CHECKING:
    from chassisfmu.figures.assessment import Assessment

COLOURS = ("#1f66b3", "#d9640a", "#2f8f4e")
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)))
_GREY = "0.3"
# In inches. Fixed margins draw in a third of the time that a layout engine takes.
_COLUMNS, _COLUMN_WIDTH, _ROW_HEIGHT, _LEGEND_HEIGHT = 3, 3.8, 3.0, 0.35
_LEFT, _RIGHT, _BOTTOM, _TOP = 0.75, 0.15, 0.6, 0.35


def plot_tests(tests: "Mapping[str, Assessment | Sequence[Assessment]]", path: FilePath | None = None) -> Figure:
    """Return the plots of each car's tests, by the car's name, on shared axes. `path` saves them too."""
    if not 1 <= len(tests) <= 2:
        raise InputError(f"plot_tests takes the tests of one car or of two, not of {len(tests)}")
    by_car = [found if isinstance(found, Sequence) else [found] for found in tests.values()]
    charts = [[chart for test in found for chart in charts_of(test)] for found in by_car]
    figure = draw(charts, list(tests) if len(tests) > 1 else ())
    if figure is None:
        raise InputError("there is no test to plot")
    if path is not None:
        save(figure, path)
    return figure


def draw(by_car: Sequence[Sequence[Chart]], names: Sequence[str] = ()) -> Figure | None:
    """Return the charts that any car has, three to a row. `names` puts a legend of the cars below them."""
    shared: dict[str, dict[int, Chart]] = {}
    for car, charts in enumerate(by_car):
        for chart in charts:
            shared.setdefault(chart.title, {})[car] = chart
    if not shared:
        return None
    cells = _cells([next(iter(charts.values())) for charts in shared.values()])
    figure = grid_figure(cells[-1][0] + 1, _LEGEND_HEIGHT if names else 0)
    for of_cars, (row, column, span) in zip(shared.values(), cells, strict=True):
        _draw_chart(grid_axes(figure, row, column, span), of_cars, is_alone=len(by_car) == 1)
    if names:
        keys = [Line2D([], [], color=COLOURS[car]) for car in range(len(names))]
        figure.legend(keys, [name.replace("$", r"\$") for name in names], loc="lower center", ncols=2, frameon=False)
    return figure


def grid_figure(rows: int, below: float = 0.0) -> Figure:
    return Figure(figsize=(_COLUMNS * _COLUMN_WIDTH, rows * _ROW_HEIGHT + below))


def grid_axes(figure: Figure, row: int, column: int, span: int = 1) -> Axes:
    width, height = figure.get_size_inches()
    left, bottom = column * _COLUMN_WIDTH + _LEFT, height - (row + 1) * _ROW_HEIGHT + _BOTTOM
    size = span * _COLUMN_WIDTH - _LEFT - _RIGHT, _ROW_HEIGHT - _BOTTOM - _TOP
    axes = figure.add_axes((left / width, bottom / height, size[0] / width, size[1] / height))
    axes.spines[["top", "right"]].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6 * span if axis is axes.xaxis else 6, steps=[1, 2, 5, 10]))
    axes.ticklabel_format(useOffset=False)
    return axes


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(title, fontsize="medium", loc="left", fontweight="bold", y=1.0)


def _cells(charts: Sequence[Chart]) -> list[tuple[int, int, int]]:
    """Return each chart's row, first column and number of columns."""
    cells, taken = [], 0
    for chart in charts:
        span = _COLUMNS if chart.is_plan else 1
        taken += -taken % span
        cells.append((*divmod(taken, _COLUMNS), span))
        taken += span
    return cells


def _draw_chart(axes: Axes, charts: Mapping[int, Chart], is_alone: bool) -> None:
    first = next(iter(charts.values()))
    keys: dict[str, Line2D] = {}
    for car, chart in charts.items():
        curves = [line for line in chart.lines if line.kind in ("curve", "dotted")]
        for line in chart.lines:
            style = _style(line, car, curves, is_alone)
            axes.plot(*envelope(np.asarray(line.x), np.asarray(line.y)), **style)
            if line.label and len(chart.lines) > 1:
                keys.setdefault(line.label, Line2D([], [], **(style if is_alone else style | {"color": _GREY})))
    set_title(axes, first.title)
    axes.set(xlabel=first.x, ylabel=first.y)
    if first.x == FREQUENCY:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.margins(x=0)
    if first.from_zero:
        axes.set_ylim(min(0, 1.05 * axes.dataLim.ymin), max(0, 1.05 * axes.dataLim.ymax) or None)
    if keys:
        axes.legend(keys.values(), keys, fontsize="small", frameon=False)
    axes.grid(alpha=0.3)


def _style(line: Line, car: int, curves: Sequence[Line], is_alone: bool) -> dict[str, Any]:
    """Colours tell two cars apart, and dashes a car's curves. One car's curves get the colours."""
    if line.kind == "limit":
        return {"color": _GREY, "linewidth": 1, "linestyle": (0, (6, 3))}
    if line.kind == "marks":
        return {"color": _GREY, "linestyle": "none", "marker": "o", "markersize": 4}
    if line.kind == "faint":
        return {"color": COLOURS[car], "linewidth": 0.8, "alpha": 0.5}
    number = curves.index(line)
    among_cars = number if len(curves) > 1 else car
    dashes = _DASHES[0 if is_alone else among_cars]
    dots = {"marker": "o", "markersize": 2.5} if line.kind == "dotted" else {}
    return {"color": COLOURS[number if is_alone else car], "linestyle": dashes, **dots}
