"""`simulate`, the figures and the report, from Python and from the command line."""

import math
import tempfile
from collections.abc import Iterator
from pathlib import Path

import fmpy
import numpy as np
import pandas
from scipy import signal

import chassisfmu
from benchmarks.commands import command_row
from benchmarks.openmodelica import exported_fmu
from benchmarks.timing import Row, best_times
from chassisfmu import figures
from chassisfmu.scenario.excitations import iso8608
from chassisfmu.scenario.roads.road import Road
from chassisfmu.vehicle import write_example

STEP = 1e-3


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        car = write_example(folder / "car", "plain_car")
        yield from _library(folder, car)
        yield from _command_line(folder, car)
        yield from (_new_value(car, model) for model in ("FullVehicle", "HalfCar"))
    yield _against_held_inputs()
    yield _against_openmodelica()


def _drive(seconds: float) -> np.ndarray:
    table = np.zeros(round(seconds / STEP) + 1, [("time", float), ("h", float), ("My", float)])
    table["time"] = STEP * np.arange(len(table))
    table["h"], table["My"] = 0.01 * np.sin(7 * table["time"]), 300 * np.sin(3 * table["time"])
    return table


def _against_held_inputs() -> Row:
    options = {"parameters": {"vx0": 20}, "inputs": {"StrgAng": chassisfmu.sine(0.03, 0.7)}}
    ramped, held = best_times(
        lambda: chassisfmu.simulate("FullVehicle", 10, STEP, **options),
        lambda: chassisfmu.simulate("FullVehicle", 10, STEP, hold=True, **options),
    )
    return Row("FullVehicle, 10 s of smooth steering", ramped, "`hold=True`", held, "a sub-step spans several samples")


def _against_openmodelica() -> Row:
    theirs, table = str(exported_fmu("HalfCar")), _drive(100)
    outputs = list(chassisfmu.simulate("HalfCar", 0))[1:]
    ours, with_inputs, without = best_times(
        lambda: chassisfmu.simulate("HalfCar", 100, STEP, inputs=table),
        lambda: fmpy.simulate_fmu(theirs, stop_time=100, output_interval=STEP, input=table, output=outputs),
        lambda: fmpy.simulate_fmu(theirs, stop_time=100, output_interval=STEP, output=outputs),
        repeats=3,
    )
    note = f"{without / ours:.0f}× if FMPy is spared the inputs"
    return Row("HalfCar, 100 s, two sampled inputs", ours, "FMPy on OpenModelica's FMU", with_inputs, note)


def _new_value(car: Path, model: str) -> Row:
    scales = iter(np.random.default_rng().uniform(0.8, 1.2, 20))  # Unseeded, since the cache outlasts this run.
    repeated, new = best_times(
        lambda: chassisfmu.simulate(car, model=model),
        lambda: chassisfmu.simulate(car, model=model, parameters={"axle.1.damper.scale": next(scales)}),
        repeats=20,
    )
    return Row(f"a vehicle file's {model}, 10 s, with a new value in the file", new, "the same run again", repeated)


def _against_lsim(seconds: float) -> Row:
    linear, table = figures.linearise("HalfCar"), _drive(seconds)
    system, sources = (linear.A, linear.B, linear.C, linear.D), np.column_stack([table["h"], table["My"]])
    ours, theirs = best_times(
        lambda: chassisfmu.simulate("HalfCar", seconds, STEP, inputs=table),
        lambda: signal.lsim(system, sources, table["time"], interp=False),
        repeats=3,
    )
    return Row(f"HalfCar, {seconds:g} s, two sampled inputs", ours, "scipy.signal.lsim", theirs)


def _winding_road() -> Road:
    distance = np.linspace(0, 1500, 61)
    bends, hills = np.sin(distance / 70) / 100, 10 * np.sin(distance / 200)
    return chassisfmu.route(distance, curvature=bends, height=hills, surface=iso8608("B"))


def _library(folder: Path, car: Path) -> Iterator[Row]:
    yield from map(_against_lsim, (1, 100, 1000))

    (python_kind,) = map(str, chassisfmu.build(kind="python", out=folder, models=["HalfCar"]))
    table = _drive(10)
    ours, theirs = best_times(
        lambda: chassisfmu.simulate(python_kind, 10, STEP, inputs=table),
        lambda: fmpy.simulate_fmu(python_kind, stop_time=10, output_interval=STEP, input=table),
        repeats=3,
    )
    yield Row("HalfCar of the Python kind, 10 s", ours, "FMPy on the same FMU", theirs)

    result = chassisfmu.simulate("HalfCar", 100, STEP, inputs=_drive(100))
    frame = pandas.DataFrame(dict(result))
    ours, theirs = best_times(
        lambda: result.to_csv(folder / "a.csv"), lambda: frame.to_csv(folder / "b.csv"), repeats=2
    )
    yield Row("saving 100 s of HalfCar", ours, "pandas", theirs)

    (bare,) = chassisfmu.build(car, kind="native", out=folder, models=["FullVehicle"], modelica=False)
    tire = write_example(folder / "with a tyre file").with_name("tire.tir")
    jobs = {
        "reading it back": lambda: chassisfmu.read_result(folder / "a.csv"),
        "a vehicle file's FullVehicle, 60 s on a class B road": lambda: chassisfmu.simulate(
            car, 60, inputs=iso8608("B"), speed=20
        ),
        "the same, 60 s of bends and hills on a new road": lambda: chassisfmu.simulate(
            car, 60, inputs=_winding_road(), speed=lambda t: 15 + 5 * math.sin(0.2 * t)
        ),
        "the same, 10 s on a class B road, from its bare FMU": lambda: chassisfmu.simulate(
            bare, 10, inputs=iso8608("B"), speed=20
        ),
        "its modes": lambda: figures.linearise(car).modes(),
        "its constant radius test": lambda: figures.constant_radius(car),
        "its sine with dwell series": lambda: figures.sine_with_dwell(car),
        "its highest speed in the lane change": lambda: figures.lane_change(car),
        "its hardest stop": lambda: figures.braking(car),
        "its four-post test": lambda: figures.four_post(car),
        "a tyre file's forces at one point": lambda: figures.tire_forces(tire, slip_angle=0.1),
        "and at 100,000": lambda: figures.tire_forces(tire, slip_angle=np.linspace(-0.3, 0.3, 100_000)),
        "all its figures": lambda: figures.survey(car),
        "its report": lambda: chassisfmu.write_report(car, out=folder / "report.html"),
    }
    yield from map(Row, jobs, best_times(*jobs.values(), repeats=2))


def _command_line(folder: Path, car: Path) -> Iterator[Row]:
    log = _drive(600)
    columns = {name: log[name] for name in log.dtype.names or ()}
    pandas.DataFrame(columns).to_csv(folder / "log.csv", index=False, header=["time [s]", "h [m]", "My [N.m]"])
    lines = {
        "`simulate HalfCar`": ["simulate", "HalfCar"],
        "`simulate HalfCar` on a log of 600,000 rows, saved": ["simulate", "HalfCar", "--log=log.csv", "--out=a.csv"],
        "`simulate` a vehicle file on a road, 10 s": ["simulate", car, "--road", "B", "--speed", "20"],
        "`figures`": ["figures", car],
        "`report`, one car": ["report", car],
        "`report`, two cars": ["report", car, car],
    }
    for case, line in lines.items():
        yield command_row(f"command: {case}", *line, folder=folder)
