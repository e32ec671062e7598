"""`stepper` beside a loop through FMPy, and a car with an ABS beside the bare car. Times are per step."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fmpy
import numpy as np
from fmpy.simulation import instantiate_fmu

import chassisfmu
from benchmarks.host import Job, compile_host
from benchmarks.timing import Row, best_times
from chassisfmu.stepping import Stepper

STEP = 1e-3
_EXAMPLES = Path(__file__).parents[1] / "examples"


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        bicycle, car = chassisfmu.build(kind="native", models=["Bicycle", "FullVehicle"], out=folder, modelica=False)
        for cars in (None, 1000):
            yield _against_fmpy(bicycle, ["delta"], ["r", "vy", "Y", "psi"], {}, cars, folder)
        yield _in_lanes(bicycle, "delta", ["r", "vy", "Y", "psi"])
        for cars in (None, 100):
            yield _against_fmpy(car, ["StrgAng[1]", "StrgAng[2]"], ["r", "vy", "Y", "psi"], {"vx0": 20}, cars, folder)
        yield _abs_car(car, folder)


def _against_fmpy(
    path: Path, inputs: list[str], outputs: list[str], parameters: dict[str, float], cars: int | None, folder: Path
) -> Row:
    steps = 200 if cars else 5000
    steering = np.repeat(0.02 * np.sin(3 * STEP * np.arange(steps))[:, None], len(inputs), axis=1)
    ours = chassisfmu.stepper(path, inputs, outputs, STEP, parameters=parameters, cars=cars)
    given = list(np.repeat(steering[:, None], cars, axis=1) if cars else steering)

    description = fmpy.read_model_description(path)
    theirs = instantiate_fmu(fmpy.extract(path, tempfile.mkdtemp(dir=folder)), description)
    numbers = {variable.name: variable.valueReference for variable in description.modelVariables}
    written, read, fixed = ([numbers[name] for name in names] for names in (inputs, outputs, parameters))
    rows = steering.tolist()

    def with_stepper() -> np.ndarray:
        ours.reset()
        for u in given:
            y = ours.step(u)
        return y

    def with_fmpy() -> list[float]:
        theirs.reset()
        theirs.setReal(fixed, list(parameters.values()))
        theirs.enterInitializationMode()
        theirs.exitInitializationMode()
        for n, u in enumerate(rows):
            theirs.setReal(written, u)
            theirs.doStep(n * STEP, STEP)
            y = theirs.getReal(read)
        return y

    np.testing.assert_allclose(np.atleast_2d(with_stepper())[-1], with_fmpy(), rtol=1e-9)
    seconds, baseline = best_times(with_stepper, with_fmpy, repeats=7)
    case = f"`stepper`, {path.stem}, " + (f"each of {cars:,} cars" if cars else "one car")
    return Row(case, seconds / steps / (cars or 1), "set, step and get through FMPy", baseline / steps)


def _in_lanes(path: Path, steering: str, outputs: list[str]) -> Row:
    """By its name the model steps in lanes. Its .fmu file steps one car after another."""
    cars, steps = 1000, 200
    given = list(np.outer(0.02 * np.sin(3 * STEP * np.arange(steps)), np.linspace(-1, 1, cars))[:, :, None])

    def drive(fleet: Stepper) -> np.ndarray:
        for u in given:
            y = fleet.step(u)
        return y

    sources = (path.stem, path)
    drives = [partial(drive, chassisfmu.stepper(source, [steering], outputs, STEP, cars=cars)) for source in sources]
    np.testing.assert_allclose(drives[0](), drives[1](), rtol=1e-9, atol=1e-12)
    seconds, baseline = (total / steps / cars for total in best_times(*drives, repeats=7))
    return Row(f"`stepper`, {path.stem} in lanes, each of {cars:,} cars", seconds, "`stepper` on its .fmu", baseline)


def _abs_car(car: Path, folder: Path) -> Row:
    """Both steer gently and brake from 30 m/s, the car with the torque that the ABS settles at."""
    (joined,) = chassisfmu.build(_EXAMPLES / "abs_car.py", kind="native", out=folder, modelica=False)
    time = STEP * np.arange(2500)
    pedal = np.clip(time / 0.2, 0, 1)
    steering = {f"StrgAng[{wheel}]": 0.005 * np.sin(3 * time) for wheel in (1, 2)}
    brakes = {f"BrkTrq[{wheel}]": torque * pedal for wheel, torque in enumerate((1500, 1500, 500, 500), 1)}
    jobs = [
        Job(Path(fmpy.extract(path, tempfile.mkdtemp(dir=folder))), steering | inputs, STEP, {"vx0": 30})
        for path, inputs in ((joined, {"pedal": pedal}), (car, brakes))
    ]
    host = compile_host(folder)
    seconds, baseline = np.min([[min(job.run([host], timed_runs=5)[1]) for job in jobs] for _ in range(4)], axis=0)
    return Row("FullVehicle with the example's driveline and ABS, one step from C", seconds, "FullVehicle", baseline)
