"""The plot that the examples end with."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure


def plot(path: Path | str, title: str, time: np.ndarray, panels: Mapping[str, Mapping[str, np.ndarray]]) -> None:
    """Draw one panel for each axis label, with its curves by name."""
    figure = Figure(figsize=(8, 2 * len(panels)), layout="constrained")
    figure.suptitle(title)
    for axes, (label, curves) in zip(figure.subplots(len(panels), sharex=True), panels.items(), strict=True):
        for name, values in curves.items():
            axes.plot(time, values, label=name)
        axes.set_ylabel(label)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    axes.set_xlabel("time (s)")
    figure.savefig(path, dpi=120)
    print(f"wrote {path}")
