import numpy as np
import pytest
from made_up_cars import CARS, ZOO, write_car
from scipy.integrate import solve_ivp

from chassisfmu import Log, circle, figures, open_fmu, points, read_result, route, simulate, step, straight, sweep
from chassisfmu.cli import main
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.vehicle import write_example

CAR = "FullVehicle"
MASS, RADIUS, DRAG, ROLLING = 1350 + 2 * (42 + 38), 0.31, 0.5 * 1.2 * 0.65, 0.012
CYCLE = points([0, 1, 7, 11, 16, 19, 23, 25, 28, 30, 33, 36, 39], [0, 0, 14, 14, 0, 0, 8, 8, 0, 0, -3, -3, 0])
pytestmark = pytest.mark.filterwarnings("ignore:.*OutOfRange")


@pytest.fixture(scope="module", params=CARS)
def car(request, tmp_path_factory):
    return open_fmu(write_car(tmp_path_factory.mktemp("cars"), request.param))


def slips(result):
    moving = result["vx"] > 5
    return result["WhlOmega"][moving] * RADIUS / result["vx"][moving, None] - 1


def test_the_driver_lifts_off_when_the_user_brakes():
    def slowing(_, state):
        return state[1], -(4 * 300 / RADIUS + DRAG * state[1] ** 2 + ROLLING * MASS * 9.81) / (MASS + 4.8 / RADIUS**2)

    def stopped(_, state):
        return state[1]

    distance = solve_ivp(slowing, (0, 20), (0, 130 / 3.6), events=stopped, rtol=1e-8).y_events[0][0, 0]
    result = simulate(CAR, 16, 0.01, inputs={"BrkTrq": 300}, outputs=["X", "vx", "DrvTrq"], speed="130 km/h")
    assert result["X"][-1] == pytest.approx(distance, rel=0.003)
    assert (round(result["X"][-1]), result["DrvTrq"].any()) == (237, False)


def test_a_cruise_takes_the_torque_of_drag_and_rolling_resistance():
    result = simulate(CAR, 4, 0.01, outputs=["vx", "DrvTrq", "driver.drive_demand"], speed=30)
    assert result["vx"] == pytest.approx(30, abs=0.005)
    assert result["driver.drive_demand"][-1] == pytest.approx(RADIUS * (DRAG * 900 + ROLLING * MASS * 9.81), rel=0.005)
    assert result["DrvTrq"][-1].sum() == pytest.approx(result["driver.drive_demand"][-1])


def test_a_tyre_that_rolls_on_more_than_its_loaded_radius_is_not_taken_to_be_locking(tmp_path):
    outputs = ["vx", "WhlOmega", "WhlRadius", "WhlRollRadius"]
    result = simulate(write_example(tmp_path), 2, 0.01, outputs=outputs, speed=step(-25, at=1, offset=25))
    assert result["WhlRollRadius"][0, 2] > 1.02 * result["WhlRadius"][0, 1]
    slip = 1 - result["WhlOmega"] * result["WhlRollRadius"] / result["vx"][:, None]
    assert slip[90, 0] == pytest.approx(0, abs=0.003)
    assert 0.04 < slip[-1, 2] < 0.4 * 0.15  # where the driver has eased off a rear brake fully


def test_a_stop_and_go_cycle_is_held_within_1_km_h(car):
    result = simulate(car, 41, 0.01, outputs=["vx", "X", "DrvTrq", "BrkTrq", "DriveShare"], speed=CYCLE)
    assert result["vx"] == pytest.approx(CYCLE(result.time), abs=1 / 3.6)
    assert np.ptp(result["X"][1750:1900]) < 0.005
    assert result["BrkTrq"][1300] / result["BrkTrq"][1300].sum() == pytest.approx([0.325, 0.325, 0.175, 0.175])
    assert (result["DrvTrq"][400] > 0).tolist() == (result["DriveShare"][0] > 0).repeat(2).tolist()


@pytest.mark.filterwarnings("ignore:.*driver[.]")
@pytest.mark.parametrize("radius", [15, -80])
def test_a_circle_is_held_within_20_cm_up_to_90_percent_of_the_limit(car, radius):
    def distance_off(result):
        return np.abs(np.hypot(result["X"], result["Y"] - radius) - abs(radius))

    def drive(stop_time, speed):
        return simulate(
            car, stop_time, 0.02, inputs=circle(radius), outputs=["X", "Y", "vx", "vy", "ax", "ay"], speed=speed
        )

    grip = 9.81 * car.variables["TireMu[1]"].start
    rising = drive(30, lambda t: np.sqrt(abs(radius) * grip * (0.5 + t / 60)))
    on_road = np.logical_and.accumulate(distance_off(rising) < 1)
    speeds = np.hypot(rising["vx"], rising["vy"])
    limit = np.hypot(rising["ax"], rising["ay"])[on_road & (rising.time > 2)].max()
    assert 0.7 * grip < limit < grip
    assert distance_off(rising)[on_road & (speeds**2 < 0.9 * limit * abs(radius))].max() < 0.2
    assert distance_off(drive(8, np.sqrt(0.9 * limit * abs(radius)))).max() < 0.2


def test_a_car_that_is_too_fast_for_a_bend_says_so():
    with pytest.warns(UserWarning, match="over 2 m from the road's centre line|no steady state"):
        result = simulate(CAR, 1, inputs=circle(40), speed=30)
    assert flags(result) == ["driver.unsteady_start", "driver.off_path"]


def test_a_route_with_hills_costs_its_closed_form_energy():
    hills = route([0, 50, 450, 800, 1200, 1250], height=[0, 0, 30, 10, 42, 42])
    outputs = ["DrvTrq", "BrkTrq", "WhlOmega", "vx", "X", "Z"]
    result = simulate(CAR, step=0.02, inputs=hills, outputs=outputs, speed=20)
    assert (result["X"][-1], result["Z"][-1]) == pytest.approx((1250, -42), rel=0.005)
    assert result["vx"] == pytest.approx(20, abs=0.1)
    driving, braking = (np.trapezoid((result[name] * result["WhlOmega"]).sum(1), result.time) for name in outputs[:2])
    needed = MASS * 9.81 * 42 + (DRAG * 400 + ROLLING * MASS * 9.81) * 1250
    assert driving - braking == pytest.approx(needed, rel=0.015)
    assert braking > 0.05 * needed


def test_no_wheel_locks_or_spins_unless_the_driver_is_told_to_let_it():
    options = {"inputs": straight(friction=0.4), "outputs": ["vx", "WhlOmega"], "step": 0.01}
    stop, launch = step(-25, at=0.5, offset=25), step(25, at=0.5)
    careful = simulate(CAR, 9, speed=stop, **options)
    assert -0.15 < slips(careful).min() < -0.05
    assert careful["vx"][400] - careful["vx"][500] > 0.85 * 0.4 * 9.81
    assert abs(careful["vx"][-1]) < 0.01
    assert 0.05 < slips(simulate(CAR, 4, speed=launch, **options)).max() < 0.15
    assert slips(simulate(CAR, 2, parameters={"driver.max_slip": 10}, speed=stop, **options)).min() < -0.99


def test_on_split_friction_the_one_pedal_brakes_as_the_slippery_side_allows():
    road, stop = straight(friction=(1, 0.2)), step(-20, at=0.5, offset=20)
    result = simulate(CAR, 3, 0.01, inputs=road, outputs=["Y", "RoadMu", "vx"], speed=stop)
    assert result["RoadMu"][-1] == pytest.approx([1, 0.2, 1, 0.2])
    assert np.abs(result["Y"]).max() < 0.2
    assert 0.7 < (result["vx"][200] - result["vx"][300]) / (0.2 * 9.81) < 1


def test_the_limits_and_the_lift_and_a_start_from_another_speed():
    gentle = simulate(CAR, 8, 0.01, {"vx0": 0, "driver.max_acceleration": 2}, outputs=["vx"], speed=10)
    assert (gentle["vx"][400] - gentle["vx"][300], gentle["vx"][-1]) == pytest.approx((2, 10), abs=0.01)
    lifted = simulate(CAR, 4, 0.01, inputs={"driver.lift": step(1, at=2)}, outputs=["vx", "ax"], speed=30)
    coasting = (DRAG * lifted["vx"][-1] ** 2 + ROLLING * MASS * 9.81) / (MASS + 4.8 / RADIUS**2)
    assert (lifted["vx"][200], -lifted["ax"][-1]) == pytest.approx((30, coasting), rel=0.005)


def test_with_the_users_drive_torque_the_speed_is_only_the_initial_one():
    options = {"inputs": {"DrvTrq": 100}, "outputs": ["vx", "DrvTrq"], "stop_time": 2}
    given, started = simulate(CAR, speed=10, **options), simulate(CAR, parameters={"vx0": 10}, **options)
    assert given["vx"] == pytest.approx(started["vx"], abs=1e-4)
    with pytest.raises(InputError, match="with DrvTrq given, no driver follows a speed"):
        simulate(CAR, speed=CYCLE, **options)
    with pytest.raises(InputError, match="give the speed or vx0, not both"):
        simulate(CAR, speed=10, parameters={"vx0": 5}, **options)


@pytest.mark.parametrize("model", [CAR, "Bicycle"])
def test_a_speed_takes_every_form_of_an_input(model, tmp_path):
    (tmp_path / "log.csv").write_text("time [s],v [km/h]\n100,36\n104,50.4\n")
    logged = simulate(model, step=0.1, speed=Log(tmp_path / "log.csv")["v"], outputs=["X"])
    assert (logged.time[0], logged["X"][-1]) == pytest.approx((100, 48), abs=0.05)
    for speed in (lambda t: 10 + t, ([0, 4], [10, 14]), "step(4, rise=4, offset=36 km/h)", np.linspace(10, 14, 41)):
        assert simulate(model, 4, 0.1, speed=speed, outputs=["X"])["X"] == pytest.approx(logged["X"], abs=1e-4)
    options = ["--log", str(tmp_path / "log.csv"), "--log-column", "speed=v", "--step", "0.1", "--output", "X"]
    assert main(["simulate", model, *options, "--out", str(tmp_path / "run.csv")]) == 0
    assert read_result(tmp_path / "run.csv")["X"].tolist() == logged["X"].tolist()
    with pytest.raises(InputError, match="the log runs from 100 to 104 s"):
        simulate(model, 110, start_time=100, speed=Log(tmp_path / "log.csv")["v"])


def test_a_sweep_and_the_step_steer_test_agree_on_the_overshoot():
    test = figures.step_steer(CAR)
    steer = step(test.result["StrgAng"][-1, 0], at=0.5, rise=0.1)
    table = sweep(CAR, {"speed": ["80 km/h"]}, ["yaw_overshoot", "ay_overshoot"], inputs={"StrgAng": steer})
    assert [*table["yaw_overshoot"], *table["ay_overshoot"]] == pytest.approx(
        [test["yaw_overshoot"], test["ay_overshoot"]], abs=0.02
    )


def test_a_step_steer_at_0_8_g_settles():
    test = figures.step_steer(CAR, lateral_acceleration="0.8 g")
    assert (test["ay_steady"], test.result["vx"][-1]) == pytest.approx((0.8 * 9.80665, 80 / 3.6), rel=0.002)


def test_bicycle_is_steered_round_a_circle_at_the_textbooks_angle():
    result = simulate("Bicycle", 15, 0.01, inputs=circle(60), outputs=["delta", "road.offset"], speed=12)
    assert result["delta"][-1] == pytest.approx((2.6 + 1500 / 2.6 * (1.4 / 40e3 - 1.2 / 42e3) * 144) / 60, rel=1e-3)
    assert np.abs(result["road.offset"]).max() < 0.2


def flags(result):
    return [left.name for left in result.outcome.ranges_left]


def test_only_slip_limits_a_pedal():
    """Drag takes 16 m/s² of this light car, and its wings give it the grip for that and for 4 g of braking."""
    speed = ([0, 2, 2.5], [75, 75, 52.5])
    result = simulate(ZOO["formula_student"], 2.5, 0.01, inputs=straight(), outputs=["vx", "ax"], speed=speed)
    assert result["vx"][200] == pytest.approx(75, abs=0.01)
    assert result["ax"][240] < -40
    assert flags(result) == []


@pytest.mark.parametrize("speed", [3, 8, 20])
def test_an_open_route_that_begins_and_ends_in_a_bend_is_driven_as_a_circle(speed):
    radius = speed**2 / 2.5 + 20
    result = simulate(CAR, None, 0.01, inputs=route([0, 30], curvature=1 / radius), outputs=["ay"], speed=speed)
    assert result["ay"][speed * result.time < 29.8] == pytest.approx(speed**2 / radius, rel=0.01)


@pytest.mark.parametrize(("speed", "grade"), [(10, 0.3), (10, -0.3), (0, 0.3), (-3, -0.3)])
def test_a_car_without_the_grip_for_a_slope_says_so(speed, grade):
    with pytest.warns(UserWarning, match="lacks the grip|no steady state"):
        result = simulate(CAR, 3, 0.01, inputs=straight(grade=grade, friction=0.2), outputs=["vx"], speed=speed)
    assert flags(result) == ["driver.unsteady_start", "driver.out_of_grip"]


def test_a_car_that_catches_up_with_its_target_is_not_out_of_grip():
    speed = ([0, 1, 1, 12, 12, 14, 16], [0, 0, 10, 10, 0, 0, 12])
    result = simulate(CAR, 30, 0.01, inputs=straight(friction=0.1), outputs=["vx"], speed=speed)
    assert (flags(result), result["vx"][-1]) == ([], pytest.approx(12, abs=0.05))


@pytest.mark.parametrize("slope", [{"bank": 0.2}, {"grade": 0.3}, {"bank": -0.15, "grade": -0.2}])
def test_a_car_that_is_parked_on_a_slope_stands_still_from_the_start(car, slope):
    result = simulate(car, 2, 0.01, inputs=straight(**slope), outputs=["ax", "ay", "vx", "StrgAng"], speed=0)
    assert np.hypot(result["ax"], result["ay"]).max() < 0.01
    assert (flags(result), result["vx"][0], np.abs(result["StrgAng"]).max()) == ([], 0, pytest.approx(0, abs=1e-5))


@pytest.mark.parametrize("name", ["driver.initial_trim", "driver.starts_turning"])
def test_what_the_run_finds_for_its_start_cannot_be_set(name):
    with pytest.raises(InputError, match=f"{name}: cannot be set.*set r0, vy0, psi0"):
        simulate(CAR, 1, parameters={name: 1}, inputs=circle(40), speed=10)


@pytest.mark.parametrize(
    ("inputs", "options"),
    [
        ({"BrkTrq": step(800, at=2)}, {"speed": 20}),
        ({"driver.lift": step(1, at=2)}, {"speed": 20}),
        ({"DrvTrq": 0}, {"speed": 20}),
        ({}, {"parameters": {"vx0": 20}}),
    ],
)
def test_a_car_whose_pedals_are_the_users_need_not_reach_the_road_s_end(inputs, options):
    result = simulate(CAR, step=0.05, inputs=[route([0, 200]), inputs], outputs=["X"], **options)
    assert (result.time[-1], result["X"][-1] < 199) == (pytest.approx(10), True)


def test_a_car_that_passes_the_road_s_end_far_beside_it_has_left_the_road():
    bend = route([0, 50, 70, 100, 120, 200], curvature=[0, 0, 1 / 40, 1 / 40, 0, 0], friction=0.3)
    with pytest.raises(SimulationError, match="m beside the centre line") as caught:
        simulate(CAR, step=0.05, inputs=bend, outputs=["X"], speed=25)
    assert caught.value.result.outcome.ending == "left the road"


def test_a_limit_on_torque_and_then_on_power_sets_the_acceleration():
    def gaining(_, speed):
        return (min(1200 / RADIUS, 60e3 / speed[0]) - DRAG * speed**2 - ROLLING * MASS * 9.81) / (
            MASS + 4.8 / RADIUS**2
        )

    limits = {"driver.max_torque": 1200, "driver.max_power": "60 kW", "vx0": 5}
    result = simulate(CAR, 15, 0.01, limits, outputs=["vx", "DrvTrq", "WhlOmega"], speed=60)
    assert result["DrvTrq"].sum(axis=1).max() == pytest.approx(1200)
    assert (result["DrvTrq"] * result["WhlOmega"]).sum(axis=1).max() == pytest.approx(60e3)
    assert result["vx"][-1] == pytest.approx(solve_ivp(gaining, (0, 15), [5], rtol=1e-8).y[0, -1], rel=0.01)
    assert not result.outcome.ranges_left


def test_a_speed_beyond_the_power_is_flagged():
    with pytest.warns(UserWarning):
        result = simulate(CAR, 5, 0.01, {"driver.max_power": "5 kW"}, outputs=["vx"], speed=30)
    assert "driver.out_of_power" in [left.name for left in result.outcome.ranges_left]
