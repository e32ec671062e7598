"""The examples with a controller: inside an FMU, and in a loop around `stepper`."""

import re
import runpy

import fmpy
import numpy as np
import pytest
from driver import error_of
from pages import ROOT

import chassisfmu

EXAMPLES = ROOT / "examples"


@pytest.fixture(scope="module")
def abs_car(tmp_path_factory):
    folder = tmp_path_factory.mktemp("abs")
    assert [path.stem for path in chassisfmu.build(EXAMPLES / "abs_car.py", out=folder)] == ["AbsCar"] * 2
    return lambda kind: str(folder / kind / "AbsCar.fmu")


def test_the_abs_stops_shorter_than_locked_wheels(abs_car):
    assert len((EXAMPLES / "abs_car.py").read_text(encoding="utf-8").splitlines()) < 60
    held, locked = (
        chassisfmu.simulate(abs_car("native"), 4, parameters={"vx0": 22, "abs.slip": slip}, inputs={"pedal": 1})
        for slip in (0.1, 1.5)
    )
    braking = (held.time > 0.5) & (held["vx"] > 2)
    assert np.abs(locked["WhlOmega"][braking, :2]).max() < 1e-3
    assert 1 - 0.31 * held["WhlOmega"][braking] / held["vx"][braking, None] == pytest.approx(0.1, abs=0.06)
    # With a friction of 1 and a little drag, no car stops in much less than v² / 2 g.
    assert 0.97 * 22**2 / (2 * 9.81) < held["X"][-1] < 0.92 * locked["X"][-1]


def test_the_abs_car_gives_the_same_numbers_in_both_kinds_and_interfaces(abs_car):
    def run(kind, interface, interval):
        result = fmpy.simulate_fmu(
            abs_car(kind),
            fmi_type=interface,
            stop_time=0.5,
            output_interval=interval,
            relative_tolerance=1e-7,
            start_values={"vx0": 22, "pedal": 1, "RoadMu[1]": 0.5},
        )
        is_last_at_its_time = np.append(np.diff(result["time"]) > 1e-9, True)
        return result[is_last_at_its_time & (np.abs((result["time"] + 0.01) % 0.02 - 0.01) < 1e-9)]

    native = run("native", "CoSimulation", 1e-3)
    others = [(run("python", "CoSimulation", 1e-3), 1e-9), (run("native", "CoSimulation", 0.02), 1e-3)]
    for other, tolerance in [*others, (run("native", "ModelExchange", 0.02), 1e-3)]:
        for name in ("vx", "r", "WhlOmega[1]", "TireFx[3]", "abs.relief[1]", "driveline.shaft_torque"):
            assert error_of(other[name], native[name]) < tolerance, name


@pytest.fixture
def printed_by(tmp_path, monkeypatch, capsys):
    """Run an example, and return the decimal numbers that it prints."""
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.chdir(tmp_path)

    def run(name):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
        assert (tmp_path / f"{name}.png").exists()
        return [float(number) for number in re.findall(r"\d+\.\d+", capsys.readouterr().out)]

    return run


def test_the_skyhook_calms_the_body(printed_by):
    passive, skyhook = printed_by("skyhook")
    assert skyhook < 0.9 * passive


def test_the_lqr_keeps_to_its_path(printed_by):
    (error,) = printed_by("lqr_path")
    assert error < 0.05


@pytest.mark.filterwarnings("ignore:.*spins")
def test_on_split_friction_the_abs_lets_the_driver_keep_the_car_straight(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with_abs, without = runpy.run_path(str(EXAMPLES / "split_friction.py"))["stops"].values()
    assert (with_abs["locked_wheels"], without["locked_wheels"]) == (0, 4)
    assert with_abs["heading_change"] < 15 < 90 < without["heading_change"]
    assert 0.8 * 0.6 * 9.81 < with_abs["mfdd"] < 0.6 * 9.81  # the mean of the two sides' friction
    assert (tmp_path / "split_friction.png").exists()
