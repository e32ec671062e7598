"""A throttle tip-in in a bend: the powertrain's shuffle pitches HalfCar, and its speed feeds Bicycle."""

from pathlib import Path

import numpy as np
from master import cosimulate
from pack_ssp import pack_ssp
from support import HERE, output_folder, plot

import chassisfmu

COMPONENTS = {"driver": "Driver", "powertrain": "Powertrain", "body": "HalfCar", "handling": "Bicycle"}
CONNECTIONS = [
    ("driver.throttle", "powertrain.throttle"),
    ("driver.delta", "handling.delta"),
    ("powertrain.My", "body.My"),
    ("powertrain.vx", "handling.vx"),
]
SIGNALS = ["powertrain.ax", "powertrain.vx", "body.theta", "handling.r", "handling.ay"]


def build(folder: Path) -> None:
    chassisfmu.build(models=["HalfCar", "Bicycle"], kind="native", out=folder)
    for source in (HERE / "driver.py", HERE.parent / "powertrain.py"):
        chassisfmu.build(source, kind="native", out=folder)
    pack_ssp(HERE / "shuffle.ssd", folder / "native", folder / "shuffle.ssp")


def simulate(folder: Path, step: float = 1e-3) -> dict[str, np.ndarray]:
    fmus = {name: folder / "native" / f"{model}.fmu" for name, model in COMPONENTS.items()}
    return cosimulate(fmus, CONNECTIONS, SIGNALS, stop_time=3.0, step=step)


if __name__ == "__main__":
    folder = output_folder(__doc__)
    build(folder)
    result = simulate(folder)
    panels = {
        "acceleration (m/s²)": {"forward": result["powertrain.ax"], "lateral": result["handling.ay"]},
        "pitch (deg)": {"nose-down": np.degrees(result["body.theta"])},
        "speed (km/h)": {"forward": 3.6 * result["powertrain.vx"]},
        "yaw rate (deg/s)": {"to the right": np.degrees(result["handling.r"])},
    }
    plot(folder / "shuffle.png", "Shuffle after a tip-in at 0.5 s", result["time"], panels)
