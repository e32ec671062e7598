"""The bicycle as one would write it for pythonfmu directly: registered attributes and a NumPy RK4 step."""

import numpy as np
from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real
from rk4 import rk4_step

PARAMETERS = {"m": 1500, "Iz": 2500, "lf": 1.2, "lr": 1.4, "Cf": 40e3, "Cr": 42e3, "vx_min": 0.5}


class PlainBicycle(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        vars(self).update(PARAMETERS, delta=0.0, vx=20.0)
        for name in PARAMETERS:
            self.register_variable(Real(name, causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed))
        for name in ("delta", "vx"):
            self.register_variable(Real(name, causality=Fmi2Causality.input))
        for name in ("r", "beta", "vy", "ay", "Fyf", "Fyr", "psi", "X", "Y"):
            setattr(self, name, 0.0)
            self.register_variable(Real(name, causality=Fmi2Causality.output))

    def rates(self, x):
        vy, r, psi, _, _ = x
        speed = max(abs(self.vx), self.vx_min)
        self.Fyf = self.Cf * (self.vx * self.delta - vy - self.lf * r) / speed
        self.Fyr = self.Cr * (self.lr * r - vy) / speed
        self.ay, self.beta = (self.Fyf + self.Fyr) / self.m, vy / speed
        yawing = (self.lf * self.Fyf - self.lr * self.Fyr) / self.Iz
        cosine, sine = np.cos(psi), np.sin(psi)
        return np.array([self.ay - self.vx * r, yawing, r, self.vx * cosine - vy * sine, self.vx * sine + vy * cosine])

    def do_step(self, current_time, step_size):
        x = np.array([self.vy, self.r, self.psi, self.X, self.Y])
        self.vy, self.r, self.psi, self.X, self.Y = rk4_step(self.rates, x, step_size)
        return True
