"""A powertrain written in Modelica, and exported by OpenModelica, drives FullVehicle's rear wheels from rest."""

import shutil
from pathlib import Path

import numpy as np
from master import cosimulate
from pack_ssp import pack_ssp
from support import HERE, output_folder, plot, run_omc

import chassisfmu

COMPONENTS = {"driver": "Driver", "drive": "ElectricDrive", "car": "FullVehicle"}
CONNECTIONS = [
    ("driver.throttle", "drive.throttle"),
    ("car.WhlOmega[3]", "drive.speedLeft"),
    ("car.WhlOmega[4]", "drive.speedRight"),
    ("drive.torqueLeft", "car.DrvTrq[3]"),
    ("drive.torqueRight", "car.DrvTrq[4]"),
]
SIGNALS = ["drive.torqueLeft", "car.vx", "car.pitch", "car.TireFz[1]", "car.TireFz[3]"]


def build(folder: Path) -> None:
    chassisfmu.build(models=["FullVehicle"], kind="native", out=folder)
    chassisfmu.build(HERE / "driver.py", kind="native", out=folder)
    run_omc("export_drive.mos", "ElectricDrive.mo", folder / "drive")
    shutil.copy(folder / "drive" / "ElectricDrive.fmu", folder / "native")
    pack_ssp(HERE / "pull_away.ssd", folder / "native", folder / "pull_away.ssp")


def simulate(folder: Path, step: float = 1e-3) -> dict[str, np.ndarray]:
    fmus = {name: folder / "native" / f"{model}.fmu" for name, model in COMPONENTS.items()}
    return cosimulate(fmus, CONNECTIONS, SIGNALS, stop_time=4.0, step=step)


if __name__ == "__main__":
    folder = output_folder(__doc__)
    build(folder)
    result = simulate(folder)
    panels = {
        "drive torque (N·m)": {"rear wheel": result["drive.torqueLeft"]},
        "speed (km/h)": {"forward": 3.6 * result["car.vx"]},
        "pitch (deg)": {"nose-up": np.degrees(result["car.pitch"])},
        "tyre load (N)": {"front": result["car.TireFz[1]"], "rear": result["car.TireFz[3]"]},
    }
    plot(folder / "pull_away.png", "Pulling away from rest at 0.5 s", result["time"], panels)
