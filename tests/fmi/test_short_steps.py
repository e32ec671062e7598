"""Short steps with held inputs, which a model with a loose tolerance takes by a third-order method."""

import numpy as np
import pytest

import chassisfmu
from chassisfmu.modelling import Input, Model, Output, Parameter, State, clip

STEP = 1e-3


class Lags(Model):
    """A slow lag and a quick one. The limit never acts, but keeps the model from being stepped exactly."""

    relative_tolerance = 1e-5
    absolute_tolerance = 1e-5
    max_substep = 0.01

    u = Input("1", "What the quick one follows")
    rate = Parameter("1/s", "Of the quick one", default=10)
    slow = State("1", "Falls from a large start", default=1)
    quick = State("1", "Follows the input")
    both = Output("1", "Their sum")

    def equations(self):
        self.der.slow = -30 * self.slow
        self.der.quick = self.rate * clip(self.u - self.quick, -1e3, 1e3)
        self.both = self.slow + self.quick


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lags")
    chassisfmu.build(Lags, out=folder, modelica=False)
    return folder


@pytest.mark.parametrize("rate", [20, 300, 1000, 2400])
def test_a_mode_of_any_speed_stays_near_the_tolerance(built, kind, rate):
    """At 1000/s the time constant is the step, where Bogacki and Shampine's own estimate of the error is zero."""
    held = np.repeat(np.random.default_rng(0).uniform(-1, 1, 10), 20)
    exact = [0.0]
    for u in held[:-1]:
        exact.append(u + (exact[-1] - u) * np.exp(-rate * STEP))
    path = built / kind / "Lags.fmu"
    result = chassisfmu.simulate(path, STEP * (len(held) - 1), STEP, {"rate": rate}, {"u": held}, hold=True)
    np.testing.assert_allclose(result["quick"], exact, atol=1e-4)
    np.testing.assert_allclose(result["slow"], np.exp(-30 * result.time), atol=1e-4)
