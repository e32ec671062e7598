"""Neither the driver nor the test shows in a car's figures, and no failure is dropped."""

import math

import numpy as np
import pytest
from made_up_cars import ZOO
from tire_files import write_tire

from chassisfmu import InputError, SimulationError, circle, figures, route, simulate, straight, sweep, write_report
from chassisfmu.cli import main
from chassisfmu.modelling import Input, Model, Part, Roles
from chassisfmu.models import FullVehicle

HATCH, VAN = ZOO["hatchback"], ZOO["tall_van"]
pytestmark = pytest.mark.filterwarnings("ignore:FullVehicle")


def test_softer_front_roll_stiffness_lets_a_front_driven_car_put_its_power_down():
    bars = {f"axle.{axle}.anti_roll_bar.roll_stiffness": f"{rate} N m/deg" for axle, rate in ((1, 200), (2, 300))}
    stiff, soft = figures.constant_radius(HATCH, 40), figures.constant_radius(HATCH, 40, bars)
    assert (stiff["max_ay"], soft["max_ay"]) == pytest.approx((7.9, 8.4), abs=0.1)
    assert stiff.limited_by == "front"


def test_an_axle_s_wheels_get_equal_torque_and_the_axles_their_shares():
    road = straight(friction=(0.1, 1))
    run = simulate(HATCH, 6, 0.01, inputs=road, outputs=["DrvTrq", "BrkTrq"], speed=([0, 0.1, 3, 3.1], [10, 30, 30, 0]))
    drive, brake = run["DrvTrq"], run["BrkTrq"]
    assert (drive[100, 0] > 10, brake[400, 0] > 10) == (True, True)
    assert drive[:, 0] == pytest.approx(drive[:, 1])
    assert brake == pytest.approx(np.outer(brake.sum(axis=1), [0.325, 0.325, 0.175, 0.175]))


@pytest.mark.parametrize(("grade", "climbs"), [(0.15, False), (0.02, True)])
def test_an_open_differential_climbs_only_what_its_slippery_side_allows(grade, climbs):
    """That is about 0.1 of the front axle's 60 % of the weight."""
    run = simulate(HATCH, 6, 0.1, {"vx0": 0}, straight(grade=grade, friction=(0.1, 1)), ["X"], speed=5)
    assert (run["X"][-1] > 1) == climbs


def test_a_tyre_that_downforce_squashes_is_not_taken_to_spin():
    assert simulate(ZOO["winged_racer"], 22, 0.1, speed=([0, 20], [10, 75]))["vx"][-1] == pytest.approx(75, abs=0.05)


def test_the_driver_reverses_along_a_straight_and_round_a_bend():
    assert np.abs(simulate(HATCH, 10, 0.1, inputs=straight(), outputs=["StrgAng"], speed=-2)["StrgAng"]).max() < 1e-6
    run = simulate(HATCH, 20, 0.1, inputs=circle(15), outputs=["X", "Y"], speed=([0, 3, 6, 10, 14], [0, -3, -3, 4, -4]))
    assert np.hypot(run["X"], run["Y"] - 15) == pytest.approx(15, abs=0.15)


def test_rear_wheels_that_could_steer_change_no_figure():
    for test in (figures.constant_radius, figures.ramp_steer, figures.step_steer, figures.sine_with_dwell):
        with_rear = test(ZOO["rear_steer"]).figures
        assert with_rear == pytest.approx(
            test(ZOO["rear_steer"], parameters={"axle.2.steered": False}).figures, rel=2e-3, nan_ok=True
        )


def test_a_car_without_front_steering_is_refused_a_steering_wheel():
    rear_only = {"axle.1.steered": False}
    for run in (
        lambda: figures.step_steer(ZOO["rear_steer"], parameters=rear_only),
        lambda: simulate(ZOO["rear_steer"], 1, None, rear_only, circle(50), speed=10),
        lambda: simulate(ZOO["rear_steer"], 1, None, rear_only, {"steering_wheel": 0.1}, speed=10),
    ):
        with pytest.raises(InputError, match="does not steer its front wheels"):
            run()


@pytest.mark.parametrize("source", [HATCH, "Bicycle", "FullVehicle.fmu", "Bicycle.fmu"])
def test_a_run_on_a_circle_starts_in_the_steady_bend(source, fmus):
    is_built = str(source).endswith(".fmu")
    run = simulate(fmus / "native" / source if is_built else source, 2, 0.01, inputs=circle(100), speed=20)
    assert run["ay"] == pytest.approx(4, rel=0.02)
    if "roll" in run:
        assert run["roll"] == pytest.approx(run["roll"][-1], rel=0.02)


def test_a_slow_starter_reaches_the_end_of_its_route_and_one_that_cannot_is_an_error():
    slow = {"vx0": 0, "driver.max_acceleration": 1}
    run = simulate(HATCH, None, 0.05, slow, route([0, 500]), ["X"], speed=20)
    assert (run["X"][-1], run.time[-1]) == pytest.approx((500, 20 + 300 / 20), rel=0.005)
    with pytest.raises(SimulationError, match=r"does not reach the road's end.* of 500 m") as caught:
        simulate(HATCH, None, 0.05, slow, route([0, 500], height=[0, 50], friction=0.1), ["X"], speed=20)
    assert caught.value.result["X"].max() < 1


def test_the_hardest_stop_on_slippery_tyres_locks_no_wheel():
    test = figures.braking(HATCH, parameters={"tire.friction": 0.1})
    assert (test["locked_wheels"], test["stopping_distance"]) == pytest.approx((0, 366), abs=0.1, rel=0.01)


def test_more_grip_is_faster_through_the_cones_or_the_driver_is_named_as_the_limit():
    tests = [figures.lane_change(ZOO["kart"], parameters={"tire.friction": mu}) for mu in (0.8, 1.4, 2.4)]
    assert tests[0]["highest_speed"] + 5 < tests[1]["highest_speed"] < tests[2]["highest_speed"]
    assert (tests[0].limited_by, tests[2].limited_by) == ("grip", "driver")
    assert "the driver limits this speed" in tests[2].notes["highest_speed"][0]


def test_a_series_in_which_the_car_overturns_has_no_number_that_looks_like_a_pass():
    with pytest.warns(UserWarning, match="overturned in 19 of 22 runs"):
        test = figures.sine_with_dwell(VAN)
    assert np.isnan([test[name] for name in ("yaw_ratio_1000ms", "yaw_ratio_1750ms", "lateral_displacement")]).all()
    assert (test["dwell_passed"], test.result.outcome.ending) == (0, "overturned")
    assert test["overturn_amplitude"] == pytest.approx(3 * test["reference_angle"])
    assert f"from a steering wheel angle of {test['overturn_amplitude']:.0f} deg" in str(test)
    assert "overturned in 19 of 22 runs" in sweep(VAN, {"RoadMu": [1]}, "yaw_ratio_1000ms", jobs=1)["warning"][0]


def test_a_van_s_limit_is_below_its_static_stability_factor_and_is_called_tipping():
    test = figures.constant_radius(VAN)
    rigid = 9.81 * 0.805 / ((2300 * 1.08 + 210 * 0.34) / 2510)
    assert (0.7 * rigid < test["max_ay"] < rigid, test.limited_by) == (True, "tipping")
    assert figures.constant_radius(ZOO["rear_engined"], parameters={"RoadMu": 0.5}).limited_by == "rear"


def test_a_range_that_a_figure_rests_on_is_named_beside_it_everywhere(tmp_path, capsys):
    write_tire(tmp_path / "soft.tir", FZMAX=4500)
    car = tmp_path / "racer.toml"
    car.write_text(ZOO["winged_racer"].read_text())
    test = figures.constant_radius(car)
    assert ("FZMAX" in test.notes["max_ay"][0], "understeer" in test.notes) == (True, False)
    assert main(["figures", str(car), "--test", "constant_radius"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.endswith("[1]") for line in lines if line.startswith(("Highest", "Roll"))] == [False, True]
    assert "FZMAX" in sweep(car, {"RoadMu": [1]}, "max_ay", jobs=1)["warning"][0]
    page = write_report(car, out=tmp_path / "report.html").read_text(encoding="utf-8")
    circle_section = page[page.index("<h2>Constant radius") : page.index("<h2>Sine with dwell")]
    assert "<sup>1</sup>" in circle_section.partition("Highest lateral acceleration")[2].partition("</tr>")[0]
    assert ("FZMAX" in circle_section, "Limited by: " in circle_section) == (True, True)


class OwnEngine(Model):
    """A car with an engine of its own."""

    throttle = Input("1", "Accelerator")
    car = Part(FullVehicle, prefix="", inputs=["StrgAng", "BrkTrq", "RoadHeight", "RoadSlopeX", "RoadSlopeY", "RoadMu"])
    roles = Roles(of="car")

    def equations(self):
        self.car.DrvTrq = 300 * self.throttle


def test_a_speed_that_no_driver_can_hold_is_refused_with_the_missing_role():
    for run in (lambda: simulate(OwnEngine, speed="100 km/h"), lambda: figures.step_steer(OwnEngine)):
        with pytest.raises(InputError, match=r"no drive torque.*set vx0"):
            run()
    assert simulate(OwnEngine, 1, parameters={"vx0": 20})["vx"][0] == pytest.approx(20, rel=1e-3)
    assert math.isfinite(figures.braking(OwnEngine, demand="0.5 g")["mfdd"])


def test_the_ride_takes_a_model_as_its_siblings_do():
    with pytest.raises(InputError, match="HalfCar has no tire load"):
        figures.ride(HATCH, model="HalfCar")
