"""How a run ended, and the ranges that it left, as data."""

import contextlib
import pickle
import zipfile

import fmpy
import numpy as np
import pandas
import pytest

import chassisfmu
from chassisfmu import InputError, SimulationError, read_result, route, simulate, step, stepper
from chassisfmu.cli import main
from chassisfmu.modelling import Input, Model, Output, State

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

VAN = """
name = "Made-up tall van"
tire = { radius = 0.34, vertical_rate = "380 N/mm", cornering_stiffness = "1600 N/deg", nominal_load = 6300 }
[body]
mass = 2300
cg_position = 1.55
cg_height = 1.08
roll_inertia = 1400
pitch_inertia = 4800
yaw_inertia = 5200
[[axle]]
position = 0
track = 1.62
unsprung_mass = 50
spring = "55 N/mm"
damper = 3600
anti_roll_bar = { roll_stiffness = "900 N m/deg" }
[[axle]]
position = 3.1
track = 1.6
driven = true
unsprung_mass = 55
spring = "65 N/mm"
damper = 4000
"""


class Hitch(Model):
    """Its angle grows at the given rate, so each flag's time is known."""

    rate = Input("rad/s", "Rate of the angle", default=1, max=10)
    growth = Input("1/s", "Growth rate of the sway")
    gear = Input("1", "Gear", type="Integer")
    teeth = Output("1", "A billion for each gear", type="Integer")
    angle = State("rad", "Angle", min=-2, max=2, beyond_limits="jackknifed")
    sway = State("rad", "Sway", default=1, max=100)
    brief = Output("1", "Brief", type="Boolean", warning="it passed a gap")
    wide = Output("1", "Wide", type="Boolean", warning="the angle is wide")
    beyond = Output("1", "Any", type="Boolean", warning="it left a range", summary=True)

    def equations(self):
        self.der.angle, self.der.sway = self.rate, self.growth * self.sway
        self.teeth = 1e9 * self.gear
        self.brief = (self.angle > 0.495) & (self.angle < 0.6)
        self.wide = self.angle > 0.995
        self.beyond = self.brief | self.wide | (self.angle < -0.295)


@pytest.fixture(scope="module")
def hitches(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hitch")
    chassisfmu.build(Hitch, out=folder, modelica=False)
    return folder


@pytest.fixture
def hitch(hitches, kind):
    return hitches / kind / "Hitch.fmu"


def failure(*arguments, **keywords):
    with pytest.raises(SimulationError) as caught:
        simulate(*arguments, **keywords)
    return caught.value


def test_ranges_are_named_though_their_flags_are_not_recorded(hitch):
    outcome = simulate(hitch, 1.5, 0.01, outputs=["angle"]).outcome
    assert (outcome.ending, outcome.finished, outcome.cause, outcome.time) == ("finished", True, "", 1.5)
    assert outcome.ranges_left == (
        ("brief", "it passed a gap", pytest.approx(0.5)),
        ("wide", "the angle is wide", pytest.approx(1)),
    )


def test_a_summary_flag_is_named_where_no_other_explains_it(hitch):
    (left,) = simulate(hitch, 1, 0.01, inputs={"rate": -1}).outcome.ranges_left
    assert (left.name, left.time) == ("beyond", pytest.approx(0.3))


def test_a_model_declares_what_its_limits_mean(hitch):
    error = pickle.loads(pickle.dumps(failure(hitch, 5, 0.01)))
    outcome = error.result.outcome
    assert "it jackknifed" in str(error) and "diverged" not in str(error)
    assert (outcome.ending, outcome.finished, outcome.time) == ("jackknifed", False, error.time)
    assert (error.time, error.result.time[-1]) == pytest.approx((2, 2), abs=0.021)
    assert error.result["angle"] == pytest.approx(error.result.time)
    assert [left.name for left in outcome.ranges_left] == ["brief", "wide"]


def test_other_failures_are_told_apart(hitch):
    diverged = failure(hitch, 2, 0.01, inputs={"rate": 0, "growth": 10})
    assert (diverged.result.outcome.ending, diverged.time) == ("diverged", pytest.approx(np.log(100) / 10, abs=0.02))
    refused = failure(hitch, 2, 0.01, inputs={"rate": step(20, at=0.1, rise=0)})
    assert (refused.result.outcome.ending, refused.time) == ("failed", pytest.approx(0.1))
    unstarted = failure(hitch, 2, 0.01, inputs={"rate": 20})
    assert (unstarted.result.outcome.ending, unstarted.time, len(unstarted.result["angle"])) == ("failed", 0, 0)


def test_passing_a_roads_end_before_the_stop_time():
    error = failure("HalfCar", 3, 0.01, inputs=route([0, 50]), speed=20)
    assert (error.result.outcome.ending, error.time) == ("left the road", pytest.approx(2.5))
    assert error.result.time[-1] == pytest.approx(2.5, abs=0.011)


def test_a_saved_result_keeps_its_outcome(hitch, tmp_path):
    path, result = tmp_path / "run.csv", failure(hitch, 5, 0.01).result
    result.to_csv(path)
    assert read_result(path).outcome == result.outcome
    assert pandas.read_csv(path).shape == (len(result.time), len(result))
    simulate(hitch, 0.1, 0.01).to_csv(path)
    assert read_result(path).outcome.finished and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("gear", [1.5, lambda t: 1 + t, 3e9])
def test_an_integer_input_is_never_rounded(hitch, gear):
    with pytest.raises(InputError, match=r"gear = .* must be a whole number"):
        simulate(hitch, 0.2, 0.1, inputs={"gear": gear})


def test_an_integer_output_is_never_clamped(hitch):
    assert fmpy.simulate_fmu(hitch, stop_time=0.1, start_values={"gear": 2})["teeth"][-1] == 2e9
    with pytest.raises(fmpy.fmi1.FMICallException, match="GetInteger"):
        fmpy.simulate_fmu(hitch, stop_time=0.1, start_values={"gear": 3}, fmi_type="CoSimulation")


def test_an_fmu_of_whole_steps_says_that_it_stops_short(hitches, tmp_path):
    with zipfile.ZipFile(hitches / "native/Hitch.fmu") as given, zipfile.ZipFile(tmp_path / "fixed.fmu", "w") as fixed:
        for name in given.namelist():
            fixed.writestr(name, given.read(name).replace(b'StepSize="true"', b'StepSize="false"'))
    assert "ends at 0.2 s, before stop_time = 0.25 s" in simulate(tmp_path / "fixed.fmu", 0.25, 0.1).warnings[0]


def test_a_steppers_cars_say_how_they_ended(hitches):
    cars = stepper(hitches / "native/Hitch.fmu", ["rate", "growth"], ["angle"], 0.25, cars=4)
    for _ in range(9):
        with contextlib.suppress(SimulationError):
            cars.step([[1, 0], [0, 10], [20, 0], [0.5, 0]])
    assert [one.ending for one in cars.outcome] == ["jackknifed", "diverged", "failed", "finished"]
    assert [one.time for one in cars.outcome] == pytest.approx([2, np.log(100) / 10, 0, 2.25], abs=0.01)
    assert [(left.name, left.time) for left in cars.outcome[3].ranges_left] == [("brief", 1), ("wide", 2)]
    cars.reset(cars=cars.failed)
    assert [(one.finished, len(one.ranges_left)) for one in cars.outcome] == [(True, 0)] * 3 + [(True, 2)]


def test_a_sweeps_rows_say_how_they_ended_and_what_they_left(hitches, tmp_path, capsys):
    out, plot = tmp_path / "t.csv", tmp_path / "t.svg"
    options = ["--measure", "final(angle)", "--measure", "max(sway)", "--stop-time", "1", "--step", "0.01"]
    fmu = str(hitches / "native/Hitch.fmu")
    assert main(["sweep", fmu, "--vary", "rate=0.1,0.7,3,20", *options, "--out", str(out), "--plot", str(plot)]) == 0
    table, tally = chassisfmu.read_sweep(out), "2 failed: 1 jackknifed; 1 with a warning"
    assert table["ending"].tolist() == ["finished", "finished", "jackknifed", "failed"]
    assert ["passed a gap" in text for text in table["warning"]] == [False, True, True, False]
    assert table.warned.tolist() == [False, True, False, False]
    printed = capsys.readouterr().out
    assert all(tally in text for text in (repr(table), printed, plot.read_text()))
    assert "of case 2: Hitch: it jackknifed" in printed and "2 of 4 cases are drawn" in plot.read_text()


@pytest.fixture
def van(tmp_path):
    (tmp_path / "van.toml").write_text(VAN)
    return tmp_path / "van.toml"


def test_a_van_overturns(van):
    error = failure(van, 10, speed=22, inputs={"StrgAng": step(0.15, at=1, rise=0.2)})
    assert "overturned" in str(error) and error.result.outcome.ending == "overturned"
    assert 1 < error.result.time[-1] <= error.time < 5
    assert abs(error.result["roll"][-1]) == pytest.approx(1.2, abs=0.05)


def test_a_car_leaves_the_road(van):
    error = failure(van, 3, 0.01, inputs=route([0, 40]), speed=20)
    assert (error.result.outcome.ending, error.time) == ("left the road", pytest.approx(2, abs=0.1))


def test_the_command_saves_a_failed_run(van, capsys):
    out = van.with_name("run.csv")
    steer = "StrgAng=step(0.15, at=1, rise=0.2)"
    assert main(["simulate", str(van), "--speed", "22", "--input", steer, "--stop-time", "10", "--out", str(out)]) == 1
    assert "overturned" in capsys.readouterr().err
    assert read_result(out).outcome.ending == "overturned"
