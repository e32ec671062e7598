"""Cases in vector lanes give what the FMU gives for each, and that is tested against closed forms elsewhere."""

import pickle

import numpy as np
import pytest

from chassisfmu import iso8608, sine, step, sweep
from chassisfmu.engine import case_libraries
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
        monkeypatch.setattr(case_libraries, "_WORTH_COMPILING", np.inf)
        expected, alone, outcome = sweep(*arguments, **options), [], Runner._outcome
        with monkeypatch.context() as patch:
            patch.setattr(case_libraries, "_WORTH_COMPILING", 0)
            patch.setattr(Runner, "_outcome", lambda self, values: alone.append(values) or outcome(self, values))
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


def test_a_measure_that_needs_the_whole_signal_runs_case_by_case(both_ways):
    assert both_ways("HalfCar", {"kf": [2e4, 3e4]}, ["rms(z)", "wk(zddot)"], speed=20, **ON_A_ROAD)[1] == 2


def test_processes_and_a_resumed_sweep_get_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(case_libraries, "_WORTH_COMPILING", 0)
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
    monkeypatch.setattr(case_libraries, "_WORTH_COMPILING", 0)
    plan = Sweep("HalfCar", {"kf": "2e4:4e4:3"}, OF_HALF_CAR, speed=20, **ON_A_ROAD)
    here = plan.rows(0, 3)
    monkeypatch.setattr(case_libraries, "_processor", lambda: [str(tmp_path)])
    assert pickle.loads(pickle.dumps(plan)).rows(0, 3) == here


def test_diverging_cases_leave_their_lanes_and_any_batch_gives_the_same_rows(both_ways, monkeypatch):
    arguments = "Bicycle", {"Cr": [15e3, 25e3, 5e4], "speed": "10:60:14"}, ["peak(r)", "final(Y)"]
    options = {"inputs": {"delta": step(0.02, at=0.5)}, "step": 0.01}
    table, alone = both_ways(*arguments, **options)
    assert 0 < (table["ending"] == "diverged").sum() <= alone < 28
    monkeypatch.setattr(case_libraries, "_WORTH_COMPILING", 0)
    plan = Sweep(*arguments, **options)
    assert [row for first in range(0, 42, 3) for row in plan.rows(first, first + 3)] == plan.rows(0, 42)
