"""Drawing on matplotlib figures, with no pyplot state."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chassisfmu.errors import InputError
from chassisfmu.numerics import envelope
from chassisfmu.storage import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from chassisfmu.engine.result import Result

_FORMATS = ("png", "svg", "pdf")
_LEGEND_ROWS = 6


def label(name: str, unit: str) -> str:
    """Return an axis label. A dollar sign would start a formula."""
    return (f"{name} [{'-' if unit == '1' else unit}]" if unit else name).replace("$", r"\$")


def plot_result(result: "Result", names: Sequence[str]) -> "Figure":
    """Give each signal a panel, which the elements of an array share."""
    from matplotlib.figure import Figure  # slow to import

    names = names or list(dict.fromkeys(name.partition("[")[0] for name in result if name != "time"))
    columns = 1 + (len(names) > 5) + (len(names) > 16)
    rows = -(-len(names) // columns)
    figure = Figure(figsize=(3.5 + 4.5 * columns, 0.8 + 1.7 * rows), layout="constrained")
    for position, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, position + 1)
        elements = result.elements(name)
        lines = [axes.plot(*envelope(result.time, result[element]), linewidth=1)[0] for element in elements]
        axes.set_ylabel(label(name, result.unit(name)))
        axes.grid(alpha=0.3)
        if position + columns >= len(names):
            axes.set_xlabel("time [s]")
        if len(elements) > 1:
            keys = [element.removeprefix(name) for element in elements]
            beside: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
            axes.legend(lines, keys, fontsize="small", ncols=-(-len(keys) // _LEGEND_ROWS), **beside)
    if not result.outcome.finished:
        figure.suptitle(label(f"{result.outcome.ending} at {result.outcome.time:.4g} s", ""), color="tab:red")
    return figure


def picture_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _FORMATS:
        raise InputError(f"{path}: a picture's name ends in .{', .'.join(_FORMATS)}")
    return suffix


def save(figure: "Figure", path: str | os.PathLike[str]) -> None:
    with replacing(Path(path)) as partial:
        figure.savefig(partial, format=picture_format(path), dpi=110)
