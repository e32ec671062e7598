"""`stepper` gives the numbers of a loop through FMPy, for one car and for many."""

import pickle

import numpy as np
import pytest
from driver import run_held
from fmi.hybrid_models import Loop
from scipy.linalg import expm

import chassisfmu
from chassisfmu import InputError, SimulationError, stepper

STEERING = 0.02 * np.sin(0.1 * np.arange(50))
# Bicycle's vy and r at 20 m/s.
SYSTEM = np.array([[-82 / 30, 10.8 / 30 - 20], [10.8 / 50, -139.92 / 50]])


def test_it_gives_the_numbers_of_fmpy(fmus):
    expected = run_held(fmus / "native" / "Bicycle.fmu", [0.01] * 50, {"delta": STEERING, "vx": 15}, {"m": 1400})
    car = stepper("Bicycle", ["delta", "vx"], ["r", "Y"], "10 ms", parameters={"m": 1400})
    rows = [car.step([delta, 15]) for delta in STEERING]
    assert np.transpose(rows).tolist() == [expected["r"].tolist(), expected["Y"].tolist()]
    assert (car.time, car.inputs, car.outputs) == (0.5, ["delta", "vx"], ["r", "Y"])


def test_many_cars_step_as_each_would_alone():
    cars, alone = (stepper("Bicycle", "delta", ["r", "ay"], 0.01, cars=count) for count in (3, None))
    masses, gains = [1000, 1500, 2000], np.array([1, -2, 0.5])
    cars.reset({"m": masses})
    together = np.array([cars.step(gains * delta) for delta in STEERING])
    for index, mass in enumerate(masses):
        alone.reset({"m": mass})
        assert np.array_equal(together[:, index], [alone.step(gains[index] * delta) for delta in STEERING])


def test_reset_starts_from_the_chosen_state():
    cars = stepper("Bicycle", ["delta"], ["vy", "r"], 0.3, cars=2)
    starts = np.array([[1.0, 0.1], [-0.5, 0.1]])
    assert cars.reset({"vy": starts[:, 0], "r": 0.1}).tolist() == starts.tolist()
    moved = cars.step([0, 0])
    assert moved == pytest.approx(starts @ expm(0.3 * SYSTEM).T, abs=1e-7)
    assert cars.reset({}, cars=[False, True]).tolist() == [moved[0].tolist(), [0, 0]]
    assert cars.time.tolist() == [0.3, 0]


def test_a_saved_car_replays_in_another_stepper_and_in_many():
    car, copies = (stepper("Bicycle", ["delta"], ["r", "X"], 0.01, cars=count) for count in (None, 4))
    now = [car.step(delta) for delta in STEERING][-1]
    saved = pickle.loads(pickle.dumps(car.save()))
    future = car.step(0.03)
    assert np.array_equal(car.restore(saved), now) and np.array_equal(car.step(0.03), future)
    copies.restore(saved)
    assert np.array_equal(copies.step([0, 0.03, 0.01, 0])[1], future)
    with pytest.raises(InputError, match="not saved from the same HalfCar"):
        stepper("HalfCar", ["h"], ["z"]).restore(saved)
    with pytest.raises(InputError, match="4 cars were saved, and 1"):
        car.restore(copies.save())


def test_a_failed_car_is_named_and_holds_no_other_up():
    cars = stepper("Bicycle", ["vx"], ["X"], 1, cars=3)
    for distance in (10, 20):
        with pytest.raises(SimulationError, match="car 1: vx = nan is not finite"):
            cars.step([10, np.nan if distance == 10 else 10, 10])
        assert cars.y[:, 0] == pytest.approx([distance, np.nan, distance], nan_ok=True)
    cars.reset(cars=cars.failed)
    assert cars.step([10, 10, 10])[:, 0] == pytest.approx([30, 10, 30]) and not cars.failed.any()


def test_a_sampled_part_ticks_from_the_chosen_state():
    loop = stepper(Loop, ["demand"], ["x", "push"], 0.01)
    assert loop.reset({"x": 0.5}).tolist() == [0.5, 10]
    assert [loop.step(1)[0] for _ in range(300)] == pytest.approx(1 - 0.5 * 0.8 ** np.arange(1, 301), abs=1e-12)


def test_the_driver_holds_the_speed_and_leaves_the_steering_alone():
    car = stepper("FullVehicle", ["StrgAng"], ["vx", "r", "StrgAng[1]"], 0.1, speed=15, road=chassisfmu.route([0, 50]))
    vx, yaw_rate, steering = [car.step([0.002, 0.002]) for _ in range(30)][-1]
    assert (vx, steering) == (pytest.approx(15, abs=0.02), 0.002) and yaw_rate > 0.005
    with pytest.raises(SimulationError, match="the road ends at 50 m"):
        [car.step([0, 0]) for _ in range(10)]


def test_a_warning_is_given_once():
    struts = stepper("MappedSuspension", ["WhlPz[1]"], ["OutOfRange"], cars=2)
    with pytest.warns(UserWarning, match="left its table") as given:
        assert struts.step([1, 1]).tolist() == [[1], [1]]
        struts.reset()
        struts.step([1, 1])
    assert len(given) == 1


def bicycle(inputs=("delta", "vx"), **options):
    return stepper("Bicycle", inputs, ["r"], **options)


MISTAKES = {
    r"u has the shape \(1,\), and needs \(2,\) for delta, vx": lambda: bicycle().step([0.1]),
    r"needs \(2, 2\)": lambda: bicycle(cars=2).step([0.1, 20]),
    "has no input 'detla'": lambda: bicycle(["detla"]),
    "m is no input": lambda: bicycle(["m"]),
    "delta: is given twice": lambda: bicycle(["delta", "delta"]),
    "cars = 0 must be": lambda: bicycle(cars=0),
    "ay: is no state, parameter or input": lambda: bicycle().reset({"ay": 1}),
    r"vy: has the shape \(2,\)": lambda: bicycle(cars=3).reset({"vy": [1, 2]}),
    "indices below 3": lambda: bicycle(cars=3).reset(cars=[3]),
    "speed is one number": lambda: bicycle(["delta"], speed=lambda t: t),
    "give h as an input": lambda: stepper("HalfCar", ["My"], ["z"], speed=10, road="B"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(InputError, match=message):
        MISTAKES[message]()


def test_it_refuses_a_state_past_its_limit_and_the_python_kind(fmus):
    with pytest.raises(SimulationError, match="r = 5000 is not within its limits"):
        bicycle().reset({"r": 5000})
    with pytest.raises(InputError, match="needs the native kind"):
        stepper(fmus / "python" / "Bicycle.fmu", ["delta"], ["r"])


def test_a_saved_state_of_another_layout_is_refused():
    car = chassisfmu.stepper("Bicycle", ["delta"], ["r"])
    saved = car.save()
    with pytest.raises(chassisfmu.InputError, match="not saved from the same"):
        car.restore(type(saved)(saved.identity, (saved.states[0][:-8],)))


def test_a_car_past_the_roads_end_stays_failed_while_another_is_reset():
    cars = stepper("Bicycle", [], ["X"], 1.0, speed=20, road=chassisfmu.route([0, 10]), cars=2)
    with pytest.raises(SimulationError, match="the road ends"):
        cars.step(np.empty((2, 0)))
    assert np.isnan(cars.reset(cars=0)[1, 0])
    assert cars.failed.tolist() == [False, True]
    assert [(one.ending, one.time) for one in cars.outcome] == [("finished", 0), ("left the road", 1)]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_list_runs_over_the_cars_however_many_they_are(count):
    struts, steer = stepper("MappedSuspension", [], ["StrgAng"], cars=3), [0.01, 0.02, 0.03][:count]
    chosen = list(range(count))
    assert struts.reset({"StrgAng": steer}, cars=chosen)[:count].tolist() == [[angle, angle] for angle in steer]
    assert struts.reset({"StrgAng": [[0.04, 0.05]]}, cars=chosen)[:count].tolist() == [[0.04, 0.05]] * count
    if count != 2:
        with pytest.raises(InputError, match=r"shape \(1, 2\) for all cars"):
            struts.reset({"StrgAng": [0.04, 0.05]}, cars=chosen)


def test_a_car_starts_again_as_it_did_before():
    cars = stepper("Bicycle", ["delta"], ["m", "vx", "vy"], 0.01, cars=2)
    first = cars.reset({"m": [1000, 2000], "vx": [10, 30], "vy": [0.1, 0.2]})
    with pytest.raises(SimulationError):
        cars.step([0, np.nan])
    assert cars.reset(cars=cars.failed)[1].tolist() == first[1].tolist() == [2000, 30, 0.2]
    with pytest.raises(SimulationError):
        cars.reset({"m": -1}, cars=0)
    assert cars.reset().tolist() == first.tolist()
    assert cars.reset({"vx": 5}).tolist() == [[1000, 5, 0], [2000, 5, 0]]
    cars.restore(cars.save(cars=1))
    assert cars.reset().tolist() == [[2000, 5, 0]] * 2
