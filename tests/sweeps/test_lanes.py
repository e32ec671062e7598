"""Cases in vector lanes give what the FMU gives for each, and that is tested against closed forms elsewhere."""

import pickle

import numpy as np
import pytest

from chassisfmu import iso8608, sine, step, sweep, write_example
from chassisfmu.engine import lanes, program, rollout
from chassisfmu.sweeps import batches
from chassisfmu.sweeps.runner import Runner
from chassisfmu.sweeps.sweep import Sweep

STATISTICS = ("min", "max", "peak", "range", "mean", "rms", "std", "final", "dlc")
OF_HALF_CAR = [*(f"{name}(Ff)" for name in STATISTICS), "peak(theta)"]
ON_A_ROAD = {"inputs": iso8608("C"), "stop_time": 1}


@pytest.fixture
def both_ways(monkeypatch):
    """A function from a sweep's arguments to its table in lanes, and to how many of its cases left them."""

    def run(*arguments, **options):
        monkeypatch.setattr(lanes, "_WORTH_COMPILING", np.inf)
        expected, alone, run_one = sweep(*arguments, **options), [], rollout.run_one
        with monkeypatch.context() as patch:
            patch.setattr(lanes, "_WORTH_COMPILING", 0)
            patch.setattr(rollout, "run_one", lambda *case: alone.append(case) or run_one(*case))
            table = sweep(*arguments, **options)
        for name, column in expected.items():
            wanted = column.tolist() if column.dtype == object else pytest.approx(column, rel=1e-6, nan_ok=True)
            assert table[name].tolist() == wanted, name
        return table, len(alone)

    return run


@pytest.mark.parametrize(
    ("vary", "options"),
    [
        ({"kf": "2e4:4e4:7", "cf": [900, 2000, 3000]}, {"speed": 20, "parameters": {"Mb": 900}, **ON_A_ROAD}),
        ({"kf": (2e4, 4e4), "My": (0, 500)}, {"samples": 21, "speed": 20, **ON_A_ROAD}),
        ({"Lf": [0.8, 1.1], "speed": [10, 20, 30]}, ON_A_ROAD),
        ({"kf": [2e4, 3e4]}, {"inputs": {"h": step(0.01, at=0.5)}, "stop_time": 0.5095, "step": 0.01}),
        ({"kf": [2e4, 3e4]}, {"inputs": {"h": sine(0.01, 2)}, "stop_time": 1, "step": 0.01, "hold": True}),
    ],
    ids=["grid", "sample", "speeds on a road", "a jump and a short last step", "held"],
)
def test_every_statistic_is_the_fmus(both_ways, vary, options):
    table, alone = both_ways("HalfCar", vary, OF_HALF_CAR, **options)
    assert (alone, table.failed.any()) == (0, False)


def test_each_case_has_its_own_speed(both_ways):
    options = {"inputs": {"delta": step(0.02, at=0.1, rise=0.2)}, "stop_time": 15, "step": 0.01}
    table, alone = both_ways("Bicycle", {"speed": (5, 30)}, ["final(r)", "max(Y)"], samples=20, **options)
    speed, gradient = table["speed"], 1500 / 2.6 * (1.4 / 40000 - 1.2 / 42000)
    assert table["final(r)"] == pytest.approx(0.02 * speed / (2.6 + gradient * speed**2), rel=1e-5)
    assert alone == 0


def test_a_case_that_fails_gets_the_fmus_message(both_ways):
    table, alone = both_ways("HalfCar", {"Mb": [-1, 1000, np.nan], "speed": [20, 0]}, OF_HALF_CAR, **ON_A_ROAD)
    assert table.failed.tolist() == [True, True, False, True, True, True]
    assert "Mb = -1 is out of range" in table["error"][0]
    assert alone == 5


def test_a_measure_that_needs_the_whole_signal_gets_it_from_the_lanes(both_ways):
    assert both_ways("HalfCar", {"kf": [2e4, 3e4]}, ["rms(z)", "wk(zddot)"], speed=20, **ON_A_ROAD)[1] == 0


@pytest.mark.parametrize(
    ("vary", "options"),
    [
        ({"axle.1.damper.scale": "0.5:2:19", "Iyy": [2000, 2500]}, {}),
        ({"axle.1.spring.scale": (0.7, 1.4)}, {"samples": 19, "parameters": {"cf": 2222}}),
    ],
    ids=["with a parameter", "under a parameter"],
)
def test_a_vehicle_files_values_take_lanes_as_parameters_do(both_ways, tmp_path, vary, options):
    car = write_example(tmp_path, "plain_car")
    table, count = both_ways(car, vary, OF_HALF_CAR, model="HalfCar", speed=20, **ON_A_ROAD, **options)
    assert (count, table.failed.any(), len(set(table["peak(theta)"]))) == (0, False, len(table["case"]))


@pytest.mark.parametrize(
    ("ratios", "samples", "alone"), [([12, 18], None, 0), ((12, 18), 3, 3)], ids=["grid", "sample"]
)
def test_cases_share_lanes_only_where_a_files_value_leaves_their_inputs_alike(
    both_ways, tmp_path, ratios, samples, alone
):
    car, vary = write_example(tmp_path, "plain_car"), {"axle.1.steering_ratio": ratios}
    options = {"model": "Bicycle", "inputs": {"steering_wheel": step(0.3)}, "speed": 20, "samples": samples}
    table, count = both_ways(car, vary, "final(r)", **options)
    assert np.ptp(table["final(r)"] * table["axle.1.steering_ratio"]) < 1e-6 and count == alone


def test_a_value_that_the_file_refuses_fails_alone(both_ways, tmp_path):
    car = write_example(tmp_path, "plain_car")
    table, alone = both_ways(car, {"body.mass": [-1, 1200, 1300]}, "rms(z)", model="HalfCar", speed=20, **ON_A_ROAD)
    assert (alone, table.failed.tolist()) == (0, [True, False, False])


def test_processes_and_a_resumed_sweep_get_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_WORTH_COMPILING", 0)
    arguments, options = ("HalfCar", {"kf": "2e4:4e4:100"}, OF_HALF_CAR), {"speed": 20, **ON_A_ROAD}
    sweep(*arguments, out=tmp_path / "whole.csv", jobs=1, **options)

    def interrupted(self, cases, outcomes=Runner.outcomes):
        if cases[0][0] > 2.5e4:
            raise KeyboardInterrupt
        return outcomes(self, cases)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runner, "outcomes", interrupted)
        sweep(*arguments, out=tmp_path / "parts.csv", jobs=1, **options)
    monkeypatch.setattr(batches, "_WORTH_PROCESSES", 0)
    sweep(*arguments, out=tmp_path / "parts.csv", jobs=2, **options)
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_worker_with_its_own_cache_compiles_the_same_lanes(tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "_WORTH_COMPILING", 0)
    plan = Sweep("HalfCar", {"kf": "2e4:4e4:3"}, OF_HALF_CAR, speed=20, **ON_A_ROAD)
    here = plan.rows(0, 3)
    monkeypatch.setattr(program, "machine_key", lambda: [str(tmp_path)])
    assert pickle.loads(pickle.dumps(plan)).rows(0, 3) == here


def test_diverging_cases_leave_their_lanes_and_any_batch_gives_the_same_rows(both_ways, monkeypatch):
    arguments = "Bicycle", {"Cr": [15e3, 25e3, 5e4], "speed": "10:60:14"}, ["peak(r)", "final(Y)"]
    options = {"inputs": {"delta": step(0.02, at=0.5)}, "step": 0.01}
    table, alone = both_ways(*arguments, **options)
    assert 0 < (table["ending"] == "diverged").sum() <= alone < 28
    monkeypatch.setattr(lanes, "_WORTH_COMPILING", 0)
    plan = Sweep(*arguments, **options)
    assert [row for first in range(0, 42, 3) for row in plan.rows(first, first + 3)] == plan.rows(0, 42)
