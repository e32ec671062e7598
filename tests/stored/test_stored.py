"""What users stored with a release must open in every later one. Never edit a release's folder."""

from pathlib import Path

import pytest

import chassisfmu
from chassisfmu.vehicle import load

FIRST = Path(__file__).with_name("0.1")


def test_a_vehicle_file():
    found = load(FIRST / "vehicle.toml").configurations
    expected = {"Mb": 1200, "Iyy": 2000, "Lf": 1, "Lr": 1.5, "kf": 25e3, "kr": 20e3, "cf": 2000, "cr": 1500}
    assert {name: found["HalfCar"].values[name] for name in expected} == pytest.approx(expected)
    assert found["Bicycle"].values["m"] == 1400


def test_a_result():
    result = chassisfmu.read_result(FIRST / "result.csv")
    assert (list(result.time), list(result["X"]), result.unit("X")) == ([0, 0.5, 1], [0, 10, 20], "m")


def test_a_sweep():
    table = chassisfmu.read_sweep(FIRST / "sweep.csv")
    assert (list(table["vx"]), table.units["vx"]) == ([10, 20], "m/s")
    assert list(table["final(X)"]) == pytest.approx([10, 20])
