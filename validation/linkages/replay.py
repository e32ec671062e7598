"""Vehicles from hardpoints beside their stored MuJoCo sweeps and runs: python -m validation.linkages.replay [NAME ...]

A vehicle's `inputs.toml` has each wheel's shares of the torques, each sweep's axle, and each run's inputs. A signal is
`rate` times the time, plus smooth `steps` of [start, duration, change]. A `left_bump` is [start, length, height].
A run whose table has `DrvTrq` was held at its speed by that torque. Its other columns are compared.
"""

import sys
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

import chassisfmu
from chassisfmu import figures
from validation.tables import load

FOLDER = Path(__file__).parent
VEHICLES = sorted(path.parent.name for path in FOLDER.glob("*/vehicle.toml"))
ANGLES = ("toe", "camber", "caster")
LENGTHS = ("centre_dx", "centre_dy", "patch_dx", "patch_dy", "spring_length")

_STEP = 0.001  # s
_RACK_PER_TURN = 0.05  # m, in every vehicle's file


def rig_errors(vehicle: str) -> dict[str, float]:
    """Return the left wheel's largest errors, in deg and mm."""
    errors = {}
    for name, sweep in _inputs(vehicle).get("sweeps", {}).items():
        theirs = load(FOLDER / vehicle / f"rig_{name}.csv")
        moves = {key: theirs[key] for key in ("left", "right", "rack")}
        ours = figures.kinematics(FOLDER / vehicle / "vehicle.toml", axle=sweep["axle"], **moves)
        for key in (*ANGLES, *LENGTHS):
            error = np.abs(ours[key][:, 0] - theirs[key]).max()
            errors[f"{name}: {key}"] = np.degrees(error) if key in ANGLES else 1e3 * error
    return errors


def run_errors(vehicle: str) -> dict[str, float]:
    """Return each trace's RMS error, in percent of its range."""
    errors = {}
    for name in _inputs(vehicle).get("runs", {}):
        theirs, ours = reference_run(vehicle, name), replay(vehicle, name)
        for key in [key for key in theirs if key not in ("time", "DrvTrq")]:
            difference = np.interp(theirs["time"], ours.time, ours[key]) - theirs[key]
            errors[f"{name}: {key}"] = 100 * np.sqrt(np.mean(difference**2)) / np.ptp(theirs[key])
    return errors


def reference_run(vehicle: str, name: str) -> dict[str, np.ndarray]:
    return load(FOLDER / vehicle / f"run_{name}.csv")


def replay(vehicle: str, name: str, source: Path | None = None) -> chassisfmu.Result:
    """Give a run's inputs to the vehicle's own file, or to `source`."""
    given, theirs = _inputs(vehicle), reference_run(vehicle, name)
    run, source = given["runs"][name], source or FOLDER / vehicle / "vehicle.toml"
    time = np.arange(round(theirs["time"][-1] / _STEP) + 1) * _STEP
    rack, drive, brake = (_signal(run.get(key, {}), time) for key in ("rack", "drive", "brake"))
    if "DrvTrq" in theirs:
        drive = np.interp(time, theirs["time"], theirs["DrvTrq"])
    inputs = {
        "steering_wheel": (time, 2 * np.pi * rack / _RACK_PER_TURN),
        "DrvTrq": [(time, drive * share) for share in given["drive_shares"]],
        "BrkTrq": [(time, brake * share) for share in given["brake_shares"]],
    }
    settings = {"stop_time": time[-1], "step": _STEP, "parameters": {"vx0": run["speed"]}}
    result = chassisfmu.simulate(source, inputs=inputs, **settings)
    # The bump lies at a place. Each pass puts it where the wheels were in the pass before.
    for _ in range(2 if "left_bump" in run else 0):
        start, length, height = run["left_bump"]
        phases = 2 * np.pi * np.clip((result["WhlX"] - result["WhlX"][0, 0] - start) / length, 0, 1).T
        phases[1::2] = 0
        inputs["RoadHeight"] = [(time, height * (1 - np.cos(phase)) / 2) for phase in phases]
        inputs["RoadSlopeX"] = [(time, height * np.pi / length * np.sin(phase)) for phase in phases]
        result = chassisfmu.simulate(source, inputs=inputs, **settings)
    return result


def _inputs(vehicle: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / vehicle / "inputs.toml").read_text(encoding="utf-8"))


def _signal(given: dict[str, Any], time: np.ndarray) -> np.ndarray:
    value = given.get("rate", 0.0) * time
    for start, duration, change in given.get("steps", ()):
        phase = 2 * np.pi * np.clip((time - start) / duration, 0, 1)
        value = value + change * (phase - np.sin(phase)) / (2 * np.pi)
    return value


if __name__ == "__main__":
    for vehicle in sys.argv[1:] or VEHICLES:
        for errors, unit in (rig_errors, "deg or mm"), (run_errors, "% RMS"):
            for label, error in errors(vehicle).items():
                print(f"{vehicle:20}{label:28}{error:8.3f} {unit}")
