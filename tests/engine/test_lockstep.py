"""A stepper with its cars in vector lanes does what one does that steps each car's FMU."""

import pickle

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from chassisfmu import SimulationError, route, stepper
from chassisfmu.engine import lanes
from chassisfmu.engine.program import ModelProgram
from chassisfmu.modelling import Constant, Input, Model, Output, Parameter, State, sin

CARS = 19  # One block of lanes and a part of another.
GAINS = np.linspace(-1, 1, CARS)


class Swing(Model):
    max_substep = 0.1

    torque = Input("1", "Drive", min=-50, max=50)
    damping = Input("1", "Stays constant", default=0.1)
    stiffness = Parameter("1", "Gravity per length", default=9, min=1)
    length = Constant("m", "Of the rod", default=2.0)
    angle = State("1", "Swing", max=2)
    rate = State("1", "Its rate")
    impulse = State("1", "No output needs it")
    side = Output("m", "Of the tip")
    is_wide = Output("1", "Swings below -1", type="Boolean", warning="it swings wide")

    def equations(self):
        self.der.angle = self.rate
        self.der.rate = self.torque - self.stiffness * sin(self.angle) - self.damping * self.rate
        self.der.impulse = self.torque
        self.side = self.length * sin(self.angle)
        self.is_wide = self.angle < -1


@pytest.fixture
def both_kinds(monkeypatch):
    def make(*arguments, **options):
        on_fmu = stepper(*arguments, **options, cars=CARS)
        with monkeypatch.context() as patch:
            patch.setattr(lanes, "_WORTH_COMPILING", 0)
            in_lanes = stepper(*arguments, **options, cars=CARS)
        assert in_lanes._lockstep._of_lanes and not on_fmu._lockstep._of_lanes
        return in_lanes, on_fmu

    return make


@pytest.fixture
def swings(both_kinds):
    return both_kinds(Swing, ["torque"], ["side", "angle", "der(rate)", "stiffness", "length", "torque"], 0.25)


def test_each_car_matches_scipy(swings):
    cars, _ = swings
    stiffnesses = np.geomspace(6, 400, CARS)
    cars.reset({"stiffness": stiffnesses, "damping": 0.5, "rate": 0.3})
    angles = [cars.step(GAINS)[:, 1] for _ in range(8)][-1]

    def rates(time, x):
        return np.append(x[CARS:], GAINS - stiffnesses * np.sin(x[:CARS]) - 0.5 * x[CARS:])

    expected = solve_ivp(rates, (0, 2), np.repeat([0, 0.3], CARS), "DOP853", rtol=1e-10, atol=1e-11).y[:CARS, -1]
    assert angles == pytest.approx(expected, abs=1e-6)
    assert cars.time.tolist() == [2] * CARS


@pytest.mark.parametrize(
    ("model", "inputs", "outputs", "middle", "parameter"),
    [("Bicycle", ["vx", "delta"], ["ay", "Y"], [15, 0], "m"), ("HalfCar", ["h"], ["Ff", "z"], [0], "Mb")],
)
def test_the_numbers_are_the_fmus_through_resets(both_kinds, model, inputs, outputs, middle, parameter):
    def drive(cars):
        rows = [cars.reset({parameter: 1200 + 300 * GAINS})]
        for n in range(60):
            rows.append(cars.step(middle + 0.02 * np.sin(0.2 * n) * GAINS[:, None]))
            if n % 20 == 5:
                rows.append(cars.reset({parameter: 900 + n}, cars=[n % CARS, 17]))
        return np.array(rows), cars.time.tolist()

    (found, times), (expected, expected_times) = map(drive, both_kinds(model, inputs, outputs, 0.01))
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-9) and times == expected_times


def test_saved_cars_replay_bit_for_bit_in_any_lane_and_go_on_in_an_fmu(swings):
    cars, on_fmu = swings
    cars.reset({"stiffness": np.geomspace(6, 400, CARS)})
    now = [cars.step(GAINS) for _ in range(3)][-1]
    saved = pickle.loads(pickle.dumps(cars.save()))
    future = [cars.step(-GAINS) for _ in range(3)][-1]

    assert np.array_equal(cars.restore(saved, cars=np.arange(CARS)[::-1])[::-1], now)
    assert np.array_equal([cars.step(-GAINS[::-1]) for _ in range(3)][-1][::-1], future)
    assert on_fmu.restore(saved) == pytest.approx(now, abs=1e-12)
    assert [on_fmu.step(-GAINS) for _ in range(3)][-1] == pytest.approx(future, abs=1e-10)
    assert stepper(Swing, [], ["impulse"], cars=CARS).restore(saved)[:, 0] == pytest.approx(0.75 * GAINS)


@pytest.mark.parametrize(
    ("torque", "cause"), [(np.nan, "torque = nan"), (60, "torque = 60"), (45, "angle = .* has diverged")]
)
def test_a_car_fails_with_the_fmus_words_and_the_others_go_on(swings, torque, cause):
    def drive(cars):
        cars.step(GAINS)
        with pytest.raises(SimulationError, match=f"car 17: {cause}") as first:
            for _ in range(3):
                cars.step(np.where(np.arange(CARS) == 17, torque, GAINS))
        with pytest.raises(SimulationError) as again:
            cars.step(GAINS)
        messages, failed, after = [str(first.value), str(again.value)], cars.failed.tolist(), cars.y
        cars.reset(cars=cars.failed)
        return messages, failed, np.array([after, cars.step(GAINS)])

    found, expected = map(drive, swings)
    assert found[:2] == expected[:2] and sum(found[1]) == 1
    assert found[2] == pytest.approx(expected[2], abs=1e-10, nan_ok=True)


def test_a_car_that_warns_goes_on(swings):
    rows, messages = [], []
    for cars in swings:
        with pytest.warns(UserWarning, match="it swings wide") as given:
            rows.append([cars.step(np.where(np.arange(CARS) == 3, -5.5, GAINS)) for _ in range(8)])
        messages += [str(warning.message) for warning in given]
    assert messages == messages[:1] * 2
    assert np.array(rows[0]) == pytest.approx(np.array(rows[1]), abs=1e-10)


def test_a_refused_reset_leaves_the_cars_after_it_as_they_were(swings):
    rows = []
    for cars in swings:
        cars.step(GAINS)
        with pytest.raises(SimulationError, match="car 1: angle = 3 is not within its limits"):
            cars.reset({"angle": [0.5, 3, 0.5]}, cars=[0, 1, 2])
        cars.reset(cars=1)
        rows.append(cars.step(GAINS))
    assert rows[0] == pytest.approx(rows[1], abs=1e-10)


def test_only_many_cars_of_a_small_model_compile(monkeypatch):
    asked = []
    monkeypatch.setattr(ModelProgram, "case_library", lambda program, *_: asked.append(program.interface.name))
    stepper("HalfCar", ["h"], ["z"], cars=199)
    stepper("FullVehicle", ["StrgAng"], ["r"], cars=200)
    stepper("Bicycle", [], ["r"], speed=20, road=route([0, 10]), cars=200)
    stepper("Bicycle", ["delta"], ["r"], cars=200)
    assert asked == ["Bicycle"]
