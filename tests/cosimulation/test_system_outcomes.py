"""A component's failure, and each range that it left, show in the system's result."""

import io
import re
import zipfile

import numpy as np
import pytest

import chassisfmu
from chassisfmu import InputError, SimulationError, cosimulate, read_result
from chassisfmu.cli import main
from chassisfmu.modelling import Input, Model, Output, State

pytestmark = pytest.mark.filterwarnings("ignore:.*(neither connected nor set|first at time)")


class Mast(Model):
    """It leans as fast as it is pushed."""

    push = Input("rad/s", "Leans it", max=5)
    lean = State("rad", "Lean", min=-1, max=1, beyond_limits="toppled")
    is_steep = Output("1", "It leans far", type="Boolean", warning="it leans by over 0.5 rad")

    def equations(self):
        self.der.lean = self.push
        self.is_steep = self.lean > 0.5


@pytest.fixture(scope="module")
def pushed(shaft):
    components = {"a": shaft, "mast": chassisfmu.open_fmu(Mast)}
    return lambda **options: cosimulate(components, ["a.speed -> mast.push"], **options)


@pytest.mark.parametrize("step", [None, 0.001])
def test_a_range_left_bears_its_components_name(pushed, step):
    outcome = pushed(parameters={"a.start": 2}, stop_time=0.4, step=step, outputs=["a.speed"]).outcome
    assert outcome.finished and outcome.time == pytest.approx(0.4)
    assert outcome.ranges_left == (("mast.is_steep", "it leans by over 0.5 rad", pytest.approx(0.25, abs=0.002)),)


@pytest.mark.parametrize("step", [None, 0.001])
def test_a_failure_carries_its_ending_and_the_run_so_far(pushed, step):
    with pytest.raises(SimulationError, match=r"^mast: it toppled") as caught:
        pushed(parameters={"a.start": 2}, stop_time=1, step=step)
    result = caught.value.result
    assert result.outcome.ending == "toppled" and caught.value.time == pytest.approx(0.5, abs=0.002)
    assert result.time[-1] == pytest.approx(0.5, abs=0.002) and result["mast.lean"] == pytest.approx(2 * result.time)
    assert [left.name for left in result.outcome.ranges_left] == ["mast.is_steep"]


def test_a_refused_input_is_not_called_a_divergence(pushed):
    with pytest.raises(SimulationError, match="out of range") as caught:
        pushed(parameters={"a.torque": 100}, stop_time=1, step=0.001)
    assert caught.value.result.outcome.ending == "failed" and caught.value.time == pytest.approx(0.05, abs=0.002)


def test_the_command_saves_a_failed_run(shaft, tmp_path):
    (tmp_path / "shaft.fmu").write_bytes(shaft.content)
    (tmp_path / "system.toml").write_text('stop_time = 1\n[components]\na = "shaft.fmu"\n')
    assert main(["cosimulate", f"{tmp_path}/system.toml", "--set=a.torque=1e5", f"--out={tmp_path}/run.csv"])
    saved = read_result(tmp_path / "run.csv")
    assert saved.outcome.ending == "diverged" and saved.time[-1] == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("step", [None, 0.001])
def test_the_limits_that_another_tools_fmu_states_are_watched(shaft, foreign, step):
    description = zipfile.ZipFile(io.BytesIO(shaft.content)).read("modelDescription.xml").decode()
    declaration = re.search(r'name="other_speed"[^>]*>\s*<Real', description)[0]
    components = {"a": shaft, "b": foreign((declaration, f'{declaration} max="1"'))}
    options = {"stop_time": 1, "step": step, "outputs": ["b.twist"]}
    result = cosimulate(components, ["a.speed -> b.other_speed"], parameters={"a.torque": 4}, **options)
    ((name, _, time),) = result.outcome.ranges_left
    assert name == "b.other_speed" and time == pytest.approx(0.251)
    with pytest.raises(InputError, match="outside its FMU's range from -inf to 1"):
        cosimulate(components, parameters={"b.other_speed": 2}, **options)


@pytest.mark.parametrize("step", [None, 0.001])
@pytest.mark.parametrize("value", ['__builtin_nan("")', "__builtin_inf()"])
def test_a_connection_that_is_not_finite_ends_the_run(supplied, value, step):
    """It lasts for a millisecond between two samples, and the receiver hides it."""
    sender = supplied(f"y = time + step > 0.01299 && time + step < 0.01399 ? {value} : time + step;")
    components = {"a": sender, "b": supplied("y = u > 0 && u < 1 ? u : 0;")}
    with pytest.raises(SimulationError, match=r"^a\.y is not finite from 0\.013\d* s on") as caught:
        cosimulate(components, ["a.y -> b.u"], stop_time=0.1, step=step, interval=0.01, outputs=["b.y"])
    result = caught.value.result
    assert result.outcome.ending == "diverged" and result.time.tolist() == [0, 0.01]


def test_a_stated_interval_holds_or_is_refused(shaft):
    times = cosimulate({"a": shaft}, stop_time=0.1, interval=0.003).time
    assert times == pytest.approx([*np.arange(34) * 0.003, 0.1])
    with pytest.raises(InputError, match="whole number of steps"):
        cosimulate({"a": shaft}, stop_time=0.1, interval=0.003, step=0.002)
    with pytest.warns(UserWarning, match=r"does not divide the run, which ends at 0\.12 s"):
        cosimulate({"a": shaft}, stop_time=0.1, step=0.03)
