"""Start-up and building, on the command line and in the library."""

import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import chassisfmu
from benchmarks.timing import Row, best_times
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import MODELS, MappedSuspension


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        fresh = itertools.count(1)

        def command(*arguments: str, **environment: str) -> None:
            line = [Path(sys.executable).with_name("chassisfmu"), *arguments]
            subprocess.run(line, cwd=scratch, env=os.environ | environment, check=True, capture_output=True)

        def with_new_values(model: str) -> None:
            Path(scratch, "car.toml").write_text(f"[{model}]\nMb = {1000 + next(fresh)}\n")
            command("build", "car.toml", "--model", model)

        jobs = {
            "`chassisfmu --help`": lambda: command("--help"),
            "`chassisfmu build`, no model compiled before": lambda: command(
                "build", CHASSISFMU_CACHE=f"{scratch}/cache{next(fresh)}"
            ),
            "`chassisfmu build` again": lambda: command("build"),
            "`chassisfmu build`, HalfCar with new values": lambda: with_new_values("HalfCar"),
            "`chassisfmu build`, FullVehicle with new values": lambda: with_new_values("FullVehicle"),
            "`build()`, FullVehicle with new values": lambda: chassisfmu.build(
                configure(MODELS["FullVehicle"], {"Mb": 1000 + next(fresh)}), out=scratch
            ),
            "`build()`, a suspension of 12 axles and 48 tracks, compiled before": lambda: chassisfmu.build(
                configure(MappedSuspension, {"NumAxl": 12, "NumTracksByAxl": 4}), out=scratch
            ),
        }
        yield from map(Row, jobs, best_times(*jobs.values(), repeats=3))
