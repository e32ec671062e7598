"""Steering that is given at the steering wheel."""

import math
import pickle

import numpy as np
import pytest

from chassisfmu import InputError, circle, open_fmu, simulate, step, sweep
from chassisfmu.engine.rollout import rollout
from chassisfmu.simulation import plan_run
from chassisfmu.vehicle import write_example


@pytest.mark.parametrize(("model", "wheels"), [("Bicycle", "delta"), ("FullVehicle", "StrgAng")])
def test_it_turns_the_front_wheels_through_the_steering_ratio(model, wheels):
    at_wheels = simulate(model, 1, 0.01, inputs={wheels: step(0.02, 0.2, 0.1)})
    geared = simulate(model, 1, 0.01, {"SteeringRatio": 12.5}, {"steering_wheel": step(0.25, 0.2, 0.1)})
    assert geared["r"] == pytest.approx(at_wheels["r"], abs=1e-12)
    assert geared["r"].any()


def test_a_sweep_varies_the_ratio_under_one_angle():
    table = sweep("Bicycle", {"SteeringRatio": [10, 20]}, "final(r)", inputs={"steering_wheel": "20 deg"})
    assert table["final(r)"] == pytest.approx([4.897740 * math.radians(angle) for angle in (2, 1)])


def test_it_needs_a_ratio_and_the_wheels_for_itself():
    with pytest.raises(InputError, match="given twice"):
        simulate("Bicycle", inputs={"delta": 0, "steering_wheel": 0})
    with pytest.raises(InputError, match="HalfCar has no steering, steering ratio"):
        simulate("HalfCar", inputs={"steering_wheel": 0})


def test_a_run_keeps_it_in_another_process():
    run = plan_run(open_fmu("Bicycle"), inputs={"steering_wheel": step(0.25, 0.2)})
    assert rollout(*pickle.loads(pickle.dumps(run)))["r"][-1] == rollout(*run)["r"][-1] > 0


@pytest.mark.parametrize("stiffness", [40, 115, 2000, 1e5])
@pytest.mark.parametrize("speed", [3, 10, 25])
def test_the_driver_does_not_swing_up_a_springy_column(tmp_path, stiffness, speed):
    values = {"steering.column_stiffness": stiffness, "steering.damping": 0}
    inputs = [circle(100), {"RackMotorForce": step(20, 0.5)}]
    result = simulate(write_example(tmp_path, "formula"), 6, 0.01, values, inputs, ["Rack"], speed=speed)
    assert np.ptp(result["Rack"][-100:]) < 2e-5
