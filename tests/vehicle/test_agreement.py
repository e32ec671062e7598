"""From one vehicle file, FullVehicle agrees with its simpler relatives and with hand formulas."""

import numpy as np
import pytest
from driver import Instance, each
from pytest import approx
from quick_builds import stepping_fmu

import chassisfmu
from chassisfmu.vehicle import load

G = 9.81
# The suspension makes most of this car's understeer, so its tyres alone would be far off.
ROLL_STEERING = {
    "body.cg_position": 1.35,
    "axle.2.kinematics.toe.rate": "12 deg/m",
    "axle.2.kinematics.toe.static": "0.4 deg",
    "axle.1.anti_roll_bar.roll_stiffness": "200 N m/deg",
    "tire.camber_stiffness": "120 N/deg",
    "tire.pneumatic_trail": "45 mm",
}


def built(car, folder, overrides):
    vehicle = load(car, overrides)
    paths = {name: stepping_fmu(vehicle.configurations[name], folder) for name in ("FullVehicle", "Bicycle", "HalfCar")}
    return paths | {"figures": {figure.label: figure.value for figure in vehicle.figures}}


@pytest.fixture(scope="module")
def example(car, tmp_path_factory):
    return built(car, tmp_path_factory.mktemp("example"), {})


@pytest.fixture(scope="module")
def roll_steering(car, tmp_path_factory):
    return built(car, tmp_path_factory.mktemp("roll_steering"), ROLL_STEERING)


@pytest.fixture(scope="module")
def linkage(tmp_path_factory):
    """The example with wheel paths, a tyre file and a load. Other tests compile the same code."""
    folder = tmp_path_factory.mktemp("linkage")
    return built(chassisfmu.write_example(folder), folder, {"load.luggage.on": True})


def corner_steadily(fmu, speed, steer):
    fmu.start({"vx0": speed})
    fmu.set(each("StrgAng", [steer, steer]))
    distance_lost = 0
    for _ in range(400):
        distance_lost += 0.02 * (speed - fmu["vx"])
        fmu.set(each("DrvTrq", [450 * (speed - fmu["vx"] + distance_lost)] * 4))
        fmu.step(0.02)
    assert fmu["vx"] == approx(speed, rel=1e-3)


@pytest.mark.parametrize("speed", [10, 20, 35])
@pytest.mark.parametrize("which", ["example", "roll_steering", "linkage"])
def test_yaw_gain_at_a_tenth_of_g(request, which, speed):
    fmus = request.getfixturevalue(which)
    with Instance(fmus["Bicycle"]) as bicycle:
        bicycle.start({"vx": speed, "delta": 0.01}).step(10)
        gain = bicycle["r"] / 0.01
    steer = 0.1 * G / speed / gain
    with Instance(fmus["FullVehicle"]) as full:
        corner_steadily(full, speed, steer)
        assert full["r"] / steer == approx(gain, rel=0.03)


def test_load_transfer_and_roll_gradient(example):
    with Instance(example["FullVehicle"]) as full:
        corner_steadily(full, 15, 0.02)
        lateral, roll = full["r"] * full["vx"], full["roll"]
        loads = full.get([f"TireFz[{i}]" for i in (1, 2, 3, 4)])

    track = np.array([1.56, 1.54])
    bars = np.degrees([600, 12 * (1.54 * 0.65 / 0.22) ** 2])
    stiffness = 1 / (1 / (np.array([32000, 26950]) * track**2 / 2 + bars) + 1 / (230e3 * track**2 / 2))
    mass_height = 1350 * 0.55 + 160 * 0.31
    by_hand = mass_height * lateral / (stiffness.sum() - mass_height * G)
    assert -roll == approx(by_hand, rel=0.02)
    assert (loads[::2] - loads[1::2]) / 2 == approx(stiffness * by_hand / track, rel=0.02)
    assert np.degrees(-roll) / lateral * G == approx(example["figures"]["Roll gradient"], rel=0.02)


def lowest_frequencies(path, states, rates, kick):
    """Fit a linear map to the free oscillation of two coordinates; its eigenvalues give their frequencies."""
    with Instance(path) as fmu:
        fmu.start()
        rest = fmu.get(states + rates)
        fmu.set(kick)
        fmu.step(0.2)
        fmu.set(dict.fromkeys(kick, 0.0))
        fmu.step(0.3)
        history = np.array([fmu.step(0.02) or fmu.get(states + rates) - rest for _ in range(200)])
    poles = np.log(np.linalg.eigvals(np.linalg.lstsq(history[:-1], history[1:], rcond=None)[0])) / 0.02
    return np.sort(np.abs(poles[poles.imag > 0])) / (2 * np.pi)


def test_bounce_and_pitch_frequencies_with_stiff_tyres(car, tmp_path):
    stiff = {"tire.vertical_rate": 2e7, "tire.vertical_damping": 2e4, "tire.rolling_resistance": 0}
    fmus = built(car, tmp_path, stiff | {"axle.1.damper.scale": 0.05, "axle.2.damper.scale": 0.05})
    half = lowest_frequencies(fmus["HalfCar"], ["z", "theta"], ["zdot", "thetadot"], {"h": 0.001, "My": 50})
    full = lowest_frequencies(fmus["FullVehicle"], ["Z", "pitch"], ["vz", "q"], each("RoadHeight", [1e-4, 1e-4]))
    assert len(half) == 2
    assert full == approx(half, rel=0.02)
