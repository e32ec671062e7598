"""Components that keep a step of their own."""

import numpy as np
import pytest
from scipy.signal import cont2discrete

import chassisfmu
from chassisfmu import InputError, cosimulate
from chassisfmu.modelling import Held, Input, Model, Part, Period, State

pytestmark = pytest.mark.filterwarnings("ignore:.*(neither connected nor set|states no unit)")

# A PI controller for a speed of 1 rad/s, as a code generator writes it: its period is in its gains.
TICKS_ONCE_A_CALL = "memory += 4 * (1 - u); y = 30 * (1 - u) + memory;"
LOOP = ["shaft.speed -> control.u", "control.y -> shaft.torque"]


class Controller(Model):
    """The same controller as a sampled part."""

    u = Input("rad/s", "Speed")
    period = Period(default=0.01)
    memory = Held("N.m", "Integral action")
    y = Held("N.m", "Torque")

    def update(self):
        self.memory = self.memory + 4 * (1 - self.u)
        self.y = 30 * (1 - self.u) + self.memory


class ControlledShaft(Model):
    """The shaft of the other tests, on a spring to the ground."""

    control = Part(Controller)
    speed = State("rad/s", "Speed")
    twist = State("rad", "Twist")

    def equations(self):
        self.control.u = self.speed
        self.der.twist = self.speed
        self.der.speed = self.control.y - 50 * self.twist


@pytest.fixture(scope="module")
def in_one_piece():
    return chassisfmu.simulate(ControlledShaft, 1, 0.001, outputs=["speed", "control.y"])


@pytest.mark.parametrize("step", [None, 0.001, 0.01])
@pytest.mark.parametrize("is_ours", [False, True])
def test_a_controller_gives_the_numbers_of_a_sampled_part(shaft, supplied, in_one_piece, is_ours, step):
    control = {"file": Controller if is_ours else supplied(TICKS_ONCE_A_CALL), "step": "10 ms"}
    result = cosimulate({"shaft": shaft, "control": control}, LOOP, parameters={"shaft.k": 50}, stop_time=1, step=step)
    for name, own in (("shaft.speed", "speed"), ("control.y", "control.y")):
        expected = in_one_piece[own][:: 10 if step == 0.01 else 1]
        assert result[name] == pytest.approx(expected, abs=1e-4 * np.ptp(expected))


def test_it_keeps_its_step_while_the_search_halves_the_others(shaft, supplied, tmp_path):
    """The controller drives one of two inertias on a spring. SciPy gives the exact step from tick to tick."""
    (tmp_path / "shaft.fmu").write_bytes(shaft.content)
    (tmp_path / "system.toml").write_text(f"""
        stop_time = 1
        connections = {[*LOOP, "shaft.spring -> load.torque", "load.speed -> shaft.other_speed"]}
        parameters = {{ shaft.k = 400, shaft.c = 2 }}
        [components]
        shaft = "shaft.fmu"
        load = "shaft.fmu"
        control = {{ file = '{supplied(TICKS_ONCE_A_CALL)}', step = "10 ms" }}
    """)
    with pytest.warns(UserWarning, match="another tool may step them with the rest"):
        result = cosimulate(tmp_path / "system.toml", interval=0.01, ssp=tmp_path / "system.ssp")
    rates = np.array([[-2, 2, -400], [2, -2, 400], [1, -1, 0]])
    A, B, *_ = cont2discrete((rates, np.eye(3, 1), np.eye(3), np.zeros((3, 1))), 0.01)
    state, memory, exact = np.zeros(3), 0, []
    for _ in result.time:
        exact.append(state[1])
        memory += 4 * (1 - state[0])
        state = A @ state + B[:, 0] * (30 * (1 - state[0]) + memory)
    assert result.step < 0.001 and result["load.speed"] == pytest.approx(exact, abs=0.005 * np.ptp(exact))
    again = cosimulate(tmp_path / "system.ssp", interval=0.01, step=result.step)
    assert (again["load.speed"] == result["load.speed"]).all()


@pytest.mark.parametrize("steps", [(0.01, 0.004), (0.0004, 0.025), (1 / 60, 0.01)])
def test_each_is_called_with_its_own_step_at_its_own_times(supplied, steps):
    counter = supplied("if (__builtin_fabs(time - y * step) > 1e-12) return 3; y += 1;")
    result = cosimulate(
        {name: {"file": counter, "step": step} for name, step in zip("ab", steps, strict=True)}, stop_time=0.1
    )
    for name, step in zip("ab", steps, strict=True):
        assert (result[f"{name}.y"] == np.floor(result.time / step + 1e-9) + 1).all()


def test_a_continuous_component_shows_what_it_had_at_its_last_step(shaft, foreign):
    for source in (shaft, foreign()):
        result = cosimulate({"a": {"file": source, "step": 0.01}}, parameters={"a.torque": 1}, stop_time=0.05)
        assert result["a.speed"] == pytest.approx(np.arange(51) // 10 * 0.01)


def test_steps_that_do_not_fit_each_other_are_refused(shaft):
    components = {"a": {"file": shaft, "step": 0.01}}
    with pytest.raises(InputError, match=r"a's own step of 0\.01 s must be a whole number of steps of 0\.003 s"):
        cosimulate(components, stop_time=1, step=0.003)
    with pytest.raises(InputError, match=r"a's step = 0\.01 s, b's step = 0\.0166667 s: no step"):
        cosimulate(components | {"b": {"file": shaft, "step": 0.0166667}}, stop_time=1)
