"""What the three systems share: their output folder, running omc, and plotting."""

import argparse
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

HERE = Path(__file__).parent


def output_folder(description: str) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE / "output", help="where the results go")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run_omc(script: str, model: str, folder: Path) -> None:
    """Run a script on a Modelica file, both copied into the folder, which omc fills with its own files."""
    if not shutil.which("omc"):
        sys.exit("This example needs OpenModelica's omc on the PATH; see docs/importing.md.")
    folder.mkdir(exist_ok=True)
    for name in (script, model):
        shutil.copy(HERE / name, folder)
    done = subprocess.run(["omc", script], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"omc failed on {script}:\n{done.stdout}{done.stderr}")


def plot(path: Path, title: str, time: np.ndarray, panels: Mapping[str, Mapping[str, np.ndarray]]) -> None:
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
