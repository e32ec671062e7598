"""Sweeps on all cores, from Python and from the command line."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import chassisfmu
from benchmarks.commands import command_row
from benchmarks.timing import Row, best_times
from chassisfmu.scenario.excitations import iso8608
from chassisfmu.vehicle import write_example

MEASURES = ["rms(zddot)", "range(z)"]


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from _library(write_example(folder / "car", "plain_car"))
        for count in (1000, 10_000, 50_000):
            yield _command_line(folder, count)


def _library(car: Path) -> Iterator[Row]:
    options = {"inputs": iso8608("B"), "speed": 20, "stop_time": 10, "step": 1e-3, "progress": False}
    rates, scales = {"kf": (20e3, 40e3), "cf": (1e3, 4e3)}, {"axle.1.spring.scale": (0.7, 1.4)}
    for case, arguments, more in (
        ("10 half-cars of 10 s", ("HalfCar", rates, MEASURES), {"samples": 10}),
        ("1,000 half-cars of 10 s", ("HalfCar", rates, MEASURES), {"samples": 1000}),
        ("1,000 half-cars of 10 s from a vehicle file", (car, scales, MEASURES), {"samples": 1000, "model": "HalfCar"}),
        ("200 full vehicles of 10 s from a vehicle file", (car, scales, "ride"), {"samples": 200}),
    ):
        jobs = [lambda a=arguments, m=more, j=j: chassisfmu.sweep(*a, jobs=j, **m, **options) for j in (-1, 1)]
        everywhere, alone = best_times(*jobs, repeats=2)
        yield Row(case, everywhere, "one core", alone, f"{os.cpu_count()} cores")


def _command_line(folder: Path, count: int) -> Row:
    line = ["sweep", "HalfCar", "--road=B", "--speed=20", f"--samples={count}"]
    line += ["--vary=kf=20e3:40e3", "--vary=cf=1e3:4e3", *(f"--measure={measure}" for measure in MEASURES)]
    return command_row(f"command: {count:,} half-cars of 10 s", *line, folder=folder, repeats=1)
