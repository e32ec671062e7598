import csv
import functools
import itertools
import os
import runpy
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import psutil
import pytest

from chassisfmu import bump, read_sweep, route, simulate, step, sweep
from chassisfmu.cli import main
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.scenario.excitations import iso8608
from chassisfmu.sweeps import batches
from chassisfmu.sweeps.sweep import Sweep
from chassisfmu.sweeps.table import SweepTable
from chassisfmu.vehicle import write_example

MASSES = {"Mb": "1000:2000:40"}


def sag(table):
    """Of the default half-car, whose springs add up to 98 kN/m under its centre."""
    return pytest.approx(-table["Mb"] * 9.81 / 98000)


def test_a_grid_against_the_closed_form(fmu):
    vary = {"speed": "36 km/h:108 km/h:3", "Cf": [35000, 45000], "delta": "1 deg,2 deg"}
    table = sweep(fmu("Bicycle"), vary, ["final(r)"], stop_time=15, step=0.5)
    speed, front, steer = np.array(list(itertools.product([10, 20, 30], [35000, 45000], np.radians([1, 2])))).T
    gradient = 1500 / 2.6 * (1.4 / front - 1.2 / 42000)
    assert table["final(r)"] == pytest.approx(steer * speed / (2.6 + gradient * speed**2), rel=1e-5)
    assert table["speed"] == pytest.approx(speed)
    assert (table.units["speed"], table.to_dataframe().attrs["units"]["final(r)"]) == ("m/s", "rad/s")


def test_a_sample_is_seeded_and_fills_its_range():
    first, again, other = (
        sweep("HalfCar", {"Mb": (1000, 2000)}, "final(z)", samples=200, seed=seed, stop_time=0) for seed in (1, 1, 2)
    )
    assert np.array_equal(first["Mb"], again["Mb"])
    assert not np.array_equal(first["Mb"], other["Mb"])
    assert np.histogram(first["Mb"], 4, (1000, 2000))[0] == pytest.approx(50, abs=20)
    assert first["final(z)"] == sag(first)


def test_a_failed_case_is_recorded_and_the_rest_go_on(fmu):
    def picky(result):
        return 1 / int(result["z"][0] > -0.25)

    table = sweep(fmu("HalfCar"), {"Mb": [-1, 1000, 3000, 2000]}, {"z": "final(z)", "picky": picky}, stop_time=0.01)
    assert table.failed.tolist() == [True, False, True, False]
    assert "Mb = -1 is out of range" in table["error"][0]
    assert "ZeroDivisionError" in table["error"][2]
    assert table["z"] == pytest.approx([np.nan, -9810 / 98000, np.nan, -19620 / 98000], nan_ok=True)


def test_a_sweep_that_only_fails_raises_and_keeps_the_earlier_table(tmp_path):
    sweep("HalfCar", MASSES, "final(z)", stop_time=0, out=tmp_path / "t.csv")
    with pytest.raises(SimulationError, match=r"every case failed.*Mb = -1"):
        sweep("HalfCar", {"Mb": [-1, -2]}, "final(z)", out=tmp_path / "t.csv")
    assert len(read_sweep(tmp_path / "t.csv")["Mb"]) == 40


@pytest.mark.parametrize(
    ("vary", "arguments", "message"),
    [
        ({"kff": [1]}, {}, "did you mean kf"),
        ({"z": [1]}, {}, "cannot be set"),
        ({"kf": "1:2"}, {}, "LOW:HIGH:COUNT"),
        ({"kf": "20:40 N/mm:3"}, {}, "some have none"),
        ({"kf": []}, {}, "needs from 1"),
        ({"kf": [1, 2, 3]}, {"samples": 5}, "needs two numbers"),
        (dict.fromkeys(("kf", "kr", "cf"), "1:2:1000"), {}, "more than the limit"),
        ({"kf": [1]}, {"measures": "z"}, "say what of it"),
        ({"kf": [1]}, {"measures": "rmss(z)"}, "did you mean rms"),
        ({"kf": [1]}, {"measures": "comfort"}, "which a ride figure needs"),
        ({"kf": [1]}, {"measures": {"kf": "max(z)"}}, "a name of its own"),
    ],
)
def test_bad_input_is_refused_before_any_case(vary, arguments, message):
    with pytest.raises(InputError, match=message):
        Sweep("HalfCar", vary, **{"measures": "max(z)", **arguments})


class Stopper:
    def __init__(self, after=np.inf, factor=1):
        self.calls, self.after, self.factor = 0, after, factor

    def __call__(self, result):
        self.calls += 1
        if self.calls > self.after:
            raise KeyboardInterrupt
        return self.factor * result["z"][-1]


def test_an_interrupted_sweep_keeps_its_cases_and_goes_on(tmp_path):
    options = {"out": tmp_path / "t.csv", "stop_time": 0.01, "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        sweep("HalfCar", MASSES, {"z [m]": Stopper(after=25)}, **options)
    with options["out"].open("a") as file:
        file.write("99,12")
    kept = len(read_sweep(options["out"])["z"])
    assert 20 <= kept <= 25

    for vary, measure in (({"Mb": "1000:2001:40"}, Stopper()), (MASSES, Stopper(factor=2))):
        with pytest.raises(InputError, match="another, unfinished sweep"):
            sweep("HalfCar", vary, {"z [m]": measure}, **options)
    counter = Stopper()
    table = sweep("HalfCar", MASSES, {"z [m]": counter}, **options)
    assert counter.calls == 1 + 40 - kept
    assert (table["case"].tolist(), table["z"]) == (list(range(40)), sag(table))
    assert list(tmp_path.iterdir()) == [options["out"]]


def test_without_a_file_the_interruption_says_where_the_cases_are():
    with pytest.raises(KeyboardInterrupt) as caught:
        sweep("HalfCar", MASSES, {"z": Stopper(after=2)}, stop_time=0, jobs=1)
    path = Path(caught.value.__notes__[0].split(" in ", 1)[1].rpartition(";")[0])
    assert len(read_sweep(path)["z"]) == 2
    for file in path.parent.iterdir():
        file.unlink()
    path.parent.rmdir()


def test_a_finished_table_stays_until_the_new_one_is_whole(tmp_path):
    options = {"out": tmp_path / "t.csv", "stop_time": 0, "jobs": 1}
    sweep("HalfCar", {"Mb": [1, 2, 3]}, "final(z)", **options)
    options["out"].chmod(0o600)
    earlier, mode = options["out"].read_bytes(), options["out"].stat().st_mode
    with pytest.raises(KeyboardInterrupt, match=r"finished cases are in .*t\.csv\.new"):
        sweep("HalfCar", MASSES, {"z": Stopper(after=25)}, **options)
    with pytest.raises(InputError, match=r"t\.csv\.new: holds another, unfinished sweep"):
        sweep("HalfCar", {"Mb": [4]}, "final(z)", **options)
    assert options["out"].read_bytes() == earlier

    counter = Stopper()
    table = sweep("HalfCar", MASSES, {"z": counter}, **options)
    assert counter.calls <= 21
    assert (len(table["z"]), table["z"]) == (40, sag(table))
    assert (list(tmp_path.iterdir()), options["out"].stat().st_mode) == ([options["out"]], mode)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.new"])
@pytest.mark.parametrize(
    "content", [b"case,mass [kg],notes\n1,2,3\n", b"case", b"case,z,warning,error,mine\n", b"\0\xff\n"]
)
def test_a_users_own_file_is_never_replaced(tmp_path, name, content):
    sweep("HalfCar", {"Mb": [1]}, "final(z)", stop_time=0, out=tmp_path / "t.csv")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="choose another name"):
        sweep("HalfCar", {"Mb": [2]}, "final(z)", stop_time=0, out=tmp_path / "t.csv")
    assert (tmp_path / name).read_bytes() == content


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_keeps_the_finished_cases_and_ends_the_workers(tmp_path, name, status):
    command = ["sweep", "HalfCar", "--vary", "Mb=1000:2000:900000", "--measure", "final(z)", "--jobs", "2"]
    with subprocess.Popen(
        [sys.executable, "-m", "chassisfmu", *command],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        path = tmp_path / "sweep.csv"
        while process.poll() is None and not (path.exists() and path.stat().st_size > 30_000):
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children()
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        messages = process.communicate(timeout=30)[1]  # This ends when no worker holds the pipe any more.
    table = read_sweep(path)
    assert len(workers) >= 2
    assert process.returncode == status
    assert name == "SIGKILL" or ("Traceback" not in messages and "goes on from there" in messages), messages
    assert 50 < len(table["Mb"]) < 900_000
    assert table["final(z)"] == sag(table)


def test_memory_does_not_grow_with_the_cases(tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_SECONDS", 0.002)

    def peak(samples):
        plan = Sweep("HalfCar", {"Mb": (1000, 2000)}, "final(z)", samples=samples, stop_time=1)
        tracemalloc.start()
        plan.write(tmp_path / "t.csv", jobs=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(10)
    assert peak(2000) < peak(200) + 60_000  # One run's signals are 16 kB, and its row over 100 bytes.


def test_processes_take_functions_and_either_kind(fmu, monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_PROCESSES", 0)
    measures = {"z": "final(z)", "process": lambda _: os.getpid()}
    table = sweep(fmu("HalfCar"), MASSES, measures, stop_time=0.01, inputs={"h": lambda t: 0 * t}, jobs=2)
    assert table["z"] == sag(table)
    assert set(table["process"]) - {os.getpid()}


def test_a_dask_cluster_takes_over():
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    cluster = distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        table = sweep("HalfCar", MASSES, {"z": "final(z)", "process": lambda _: os.getpid()}, stop_time=0.1)
        workers = set(client.run(os.getpid).values())
    assert table["z"] == sag(table)
    assert set(table["process"][2:]) == workers


def test_a_vehicle_files_numbers_give_what_a_new_build_gives(tmp_path):
    path, options = write_example(tmp_path, "plain_car"), {"stop_time": 1, "speed": 20, "inputs": iso8608("C")}
    vary = {"axle.2.spring.rate": "40 N/mm:70 N/mm:2", "axle.1.bump_stop.gap": [0.005], "body.mass": [1500, -1]}
    table = sweep(path, vary, ["std(az)", "max(SuspTravel)"], parameters={"axle.1.damper.scale": 0.6}, **options)
    assert table.failed.tolist() == [False, True] * 2
    assert "body.mass" in table["error"][1]
    assert (table["axle.2.spring.rate"][2], table.units["axle.2.spring.rate"]) == (70, "N/mm")
    values = {"axle.2.spring.rate": 70e3, "axle.1.bump_stop.gap": 0.005, "body.mass": 1500, "axle.1.damper.scale": 0.6}
    built = simulate(path, parameters=values, **options)
    assert table["std(az)"][2] == pytest.approx(built["az"].std(), rel=1e-9)
    assert table["max(SuspTravel)"][2] == pytest.approx(built["SuspTravel"].max(), rel=1e-9)
    assert table["std(az)"][0] != pytest.approx(table["std(az)"][2], rel=0.01)


def test_a_change_of_layout_gets_its_own_build(tmp_path):
    (tmp_path / "rig.toml").write_text("[MappedSuspension]\n")
    vary = {"MappedSuspension.StrgEnByAxl": [[1, 0], [1, 1]]}
    table = sweep(tmp_path / "rig.toml", vary, "min(WhlSteer)", stop_time=0, inputs={"StrgAng": 0.1})
    assert table["min(WhlSteer)"] == pytest.approx([0, 0.1], abs=0.005)


def test_editing_the_vehicle_file_stops_the_sweep(tmp_path):
    path = tmp_path / "car.toml"
    path.write_text("[HalfCar]\n")
    with pytest.raises(InputError, match="was changed while it was in use"):
        sweep(path, {"HalfCar.Mb": [1, 2]}, {"edit": lambda _: path.write_text("[HalfCar]\nkf = 1\n")}, stop_time=0)


def test_users_text_stays_text_in_the_table(tmp_path):
    path = write_example(tmp_path, "plain_car")
    names = ["=SUM(A1)", '<b> "x",\n5%']
    sweep(
        path, {"body.mass": [1400], "HalfCar.kf": [3e4, *names]}, {"=z": "min(z)"}, model="HalfCar", out=tmp_path / "t"
    )
    with (tmp_path / "t").open() as file:
        header, good, *bad = csv.reader(file)
    assert (header[3], good[3][:3], bad[0][2]) == ("'=z [m]", "-0.", "'=SUM(A1)")
    assert read_sweep(tmp_path / "t")["HalfCar.kf"][1:].tolist() == ["=SUM(A1)", '<b> "x", 5%']


def test_the_pareto_front_against_brute_force():
    points = np.random.default_rng(0).integers(0, 12, (60, 2))
    points = np.unique(points[points.sum(axis=1) > 8], axis=0)
    lines = [
        "case,x [m],y [s],warning,error\n",
        *(f"{i},{x},{y},,\n" for i, (x, y) in enumerate(points)),
        "99,,,,bad\n",
    ]
    unbeaten = [i for i, point in enumerate(points) if (points <= point).all(axis=1).sum() == 1]
    assert SweepTable(lines).pareto("x", "y").tolist() == unbeaten


def test_the_command_writes_a_table_and_its_front(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    options = ["--measure", "rms(zddot)", "--measure", "std(z)", "--road", "B", "--speed", "20", "--plot", "front.svg"]
    assert main(["sweep", "HalfCar", "--vary", "cf=-1,1000,3000", "--set", "Mb=1300 kg", *options]) == 0
    assert "sweep.csv: 3 cases, of which 1 failed" in capsys.readouterr().out
    run = simulate("HalfCar", parameters={"cf": 3000, "Mb": 1300}, inputs=iso8608("B"), speed=20)
    assert read_sweep("sweep.csv")["std(z)"][2] == run["z"].std()
    assert "rms(zddot) [m/s2]" in Path("front.svg").read_text()


def test_the_example_finds_that_comfort_and_road_holding_conflict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = runpy.run_path(str(Path(__file__).parents[2] / "examples/comfort_tradeoff.py"))["table"]
    front = table.pareto("comfort", "tire_load")
    assert not table.failed.any()
    assert len(front) > 3
    damping = table["axle.1.damper.scale"] + table["axle.2.damper.scale"]
    assert damping[front[0]] < 0.75 * damping[front[-1]]
    assert (tmp_path / "comfort_tradeoff.png").exists()


def test_gravity_is_a_number_of_the_vehicle_file_too(tmp_path):
    table = sweep(
        write_example(tmp_path, "plain_car"), {"gravity": [1.62, 9.81]}, "final(Ff)", model="HalfCar", stop_time=0.01
    )
    assert table["final(Ff)"] == pytest.approx(1350 * 1.5 / 2.7 * table["gravity"])


def test_a_key_that_the_file_overrules_is_refused(tmp_path):
    path = write_example(tmp_path, "plain_car")
    path.write_text(path.read_text() + "\n[FullVehicle]\nMb = 2000\n")
    with pytest.raises(InputError, match=r"body\.mass"):
        Sweep(path, {"body.mass": [1400, 1500]}, "final(z)")


def interrupted(monkeypatch, *arguments, **options):
    """Leave an unfinished table of a sweep's first two cases."""

    def rows(self, first, stop, whole=Sweep.rows):
        if first >= 2:
            raise KeyboardInterrupt
        return whole(self, first, stop)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Sweep, "rows", rows)
        sweep(*arguments, **options)


def first_height(run, floor):
    return max(run["z"][0], floor)


def late_push(size):
    return {"My": lambda t: size * (t > 3)}


@pytest.mark.parametrize(
    ("vary", "first", "second"),
    [
        ({"Mb": [900, 1000, 1100]}, {"inputs": {"My": step(1, at=1)}}, {"inputs": {"My": step(2, at=1)}}),
        ({"speed": [20, 0.1, 10], "Mb": [900]}, {"inputs": bump(0.1, at=9)}, {"inputs": bump(0.2, at=9)}),
        (
            {"speed": [10, 40, 20]},
            {"inputs": [route([0, 50]), late_push(1)]},
            {"inputs": [route([0, 50]), late_push(2)]},
        ),
        ({"Mb": [900, 1000, 1100]}, {"measures": {"z": "min(z)"}}, {"measures": {"z": "max(z)"}}),
        (
            {"Mb": [900, 1000, 1100]},
            {"measures": {"z": lambda run: run["z"][0]}},
            {"measures": {"z": lambda run: max(run["z"][0], -1)}},
        ),
        *(
            ({"Mb": [900, 1000, 1100]}, {"measures": {"z": floored(-1)}}, {"measures": {"z": floored(-2)}})
            for floored in (
                lambda floor: lambda run: first_height(run, floor),
                lambda floor: lambda run, floor=floor: first_height(run, floor),
                lambda floor: functools.partial(first_height, floor=floor),
            )
        ),
    ],
    ids=[
        "a signal",
        "a road",
        "a function, after the last case's end",
        "a titled measure",
        "a measure's code",
        "its closure",
        "its default",
        "its partial argument",
    ],
)
def test_another_sweep_is_refused_though_its_last_row_is_the_same(tmp_path, monkeypatch, vary, first, second):
    options = {"measures": {"z": lambda run: run["z"][0]}, "out": tmp_path / "t.csv", "step": 0.1, "jobs": 1}
    interrupted(monkeypatch, "HalfCar", vary, **options | first)
    with pytest.raises(InputError, match="another, unfinished sweep"):
        sweep("HalfCar", vary, **options | second)
    assert sweep("HalfCar", vary, **options | first)["case"].tolist() == [0, 1, 2]


def test_a_last_row_without_a_line_end_is_kept():
    assert SweepTable(["case,x [m],warning,error\n", "0,1,,\n", "1,2,,"])["x"].tolist() == [1, 2]
