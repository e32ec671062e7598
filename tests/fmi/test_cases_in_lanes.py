"""Many cases at once, each in a vector lane."""

import platform
from unittest import mock

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from chassisfmu.fmi.native import compiler
from chassisfmu.fmi.native.case_source import case_library
from chassisfmu.modelling import Input, Model, Output, Parameter, State, sin
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import FullVehicle
from chassisfmu.tracing.trace.interface import Interface

TIMES = np.append(np.linspace(0, 2, 41), 2.02)
TORQUE = 0.5 + np.sin(1.2 * TIMES)


class Pendulum(Model):
    """Its filter is linear while the gain stays constant, and does not need the swing."""

    max_substep = 0.1

    torque = Input("1", "Drive")
    gain = Input("1", "Of the filter", default=2)
    stiffness = Parameter("1", "Gravity per length", default=9, min=1)
    angle = State("1", "Swing", max=1)
    rate = State("1", "Its rate")
    filtered = State("1", "Filtered drive")
    ahead = Output("1", "Filtered drive less the drive")

    def initial(self):
        self.settle(["angle"], ["rate"])

    def equations(self):
        self.der.angle = self.rate
        self.der.rate = self.torque - self.stiffness * sin(self.angle) - 0.1 * self.rate
        self.der.filtered = self.gain * self.stiffness * (self.torque - self.filtered)
        self.ahead = self.filtered - self.torque


class FreePendulum(Pendulum):
    angle = State("1", "Swing")


def reference(stiffness, name):
    def rates(time, x):
        torque = np.interp(time, TIMES, TORQUE)
        return x[1], torque - stiffness * np.sin(x[0]) - 0.1 * x[1], 2 * stiffness * (torque - x[2])

    start = [np.arcsin(TORQUE[0] / stiffness), 0, 0]
    found = solve_ivp(rates, TIMES[[0, -1]], start, "DOP853", TIMES, rtol=1e-10, atol=1e-11).y
    signal = found[0] if name == "angle" else found[2] - TORQUE
    return signal.min(), signal.max(), signal.mean(), signal.std(), signal[-1]


@pytest.mark.parametrize(
    ("model", "name", "is_refused"),
    [(Pendulum, "angle", [True, True]), (Pendulum, "ahead", [True, True]), (FreePendulum, "ahead", [True, False])],
)
def test_each_case_matches_scipy_whatever_runs_beside_it(model, name, is_refused):
    configuration = configure(model)
    interface = Interface(configuration)
    library = case_library(configuration, [interface.find("torque").reference], [interface.find(name).reference])
    stiffnesses = [0.9, 1.0, *np.geomspace(6, 400, 18)]  # below its limit, and so soft that it swings beyond its own
    values = np.tile([variable.start for variable in interface.stored], (len(stiffnesses), 1))
    values[:, interface.find("stiffness").reference] = stiffnesses
    drive = TIMES, TORQUE[None], np.append(TORQUE[1:], 0)[None]

    samples = np.empty((len(values), 1, len(TIMES)))
    summary, is_sound = library.run(values, *drive, samples)
    assert list(~is_sound) == is_refused + [False] * 18
    for case in (2, 11, 19):
        found = [array[case, 0] for array in summary]
        assert found == pytest.approx(reference(stiffnesses[case], name), abs=2e-7)
        signal = samples[case, 0]
        assert found == pytest.approx([signal.min(), signal.max(), signal.mean(), signal.std(), signal[-1]])
        assert found == [array[0, 0] for array in library.run(values[case : case + 1], *drive)[0]]


def test_a_model_with_tables_stays_with_its_fmu():
    configuration = configure(FullVehicle)
    assert case_library(configuration, [], [Interface(configuration).find("az").reference]) is None


def test_another_machine_with_the_same_cache_compiles_its_own(tmp_path, monkeypatch):
    configuration = configure(FreePendulum)
    arguments = configuration, [], [Interface(configuration).find("filtered").reference]
    case_library(*arguments)
    monkeypatch.setattr(platform, "node", lambda: str(tmp_path))
    with mock.patch.object(compiler, "_zig", wraps=compiler._zig) as zig:
        case_library(*arguments)
    assert any("-c" in call.args for call in zig.call_args_list)
