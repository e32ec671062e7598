"""The half-car as one would write it for pythonfmu directly: registered attributes and a NumPy RK4 step."""

import numpy as np
from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real
from rk4 import rk4_step

PARAMETERS = {"Lf": 0.9, "Lr": 1.2, "Mb": 1200, "Iyy": 2100, "kf": 28e3, "kr": 21e3, "cf": 2500, "cr": 2000, "g": 9.81}


class PlainHalfCar(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        for name, value in PARAMETERS.items():
            setattr(self, name, value)
            self.register_variable(Real(name, causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed))
        for name in ("h", "My", "z", "zdot", "zddot", "theta", "thetadot", "thetaddot", "Ff", "Fr", "Mf", "Mr"):
            setattr(self, name, 0.0)
            causality = Fmi2Causality.input if name in ("h", "My") else Fmi2Causality.output
            self.register_variable(Real(name, causality=causality))
        self.z = -self.Mb * self.g / (2 * (self.kf + self.kr))

    def rates(self, x):
        z, zdot, theta, thetadot = x
        self.Ff = 2 * self.kf * (self.Lf * theta - z - self.h) + 2 * self.cf * (self.Lf * thetadot - zdot)
        self.Fr = -2 * self.kr * (self.Lr * theta + z + self.h) - 2 * self.cr * (self.Lr * thetadot + zdot)
        self.Mf, self.Mr = -self.Lf * self.Ff, self.Lr * self.Fr
        self.zddot = (self.Ff + self.Fr) / self.Mb - self.g
        self.thetaddot = (self.Mf + self.Mr + self.My) / self.Iyy
        return np.array([zdot, self.zddot, thetadot, self.thetaddot])

    def do_step(self, current_time, step_size):
        x = rk4_step(self.rates, np.array([self.z, self.zdot, self.theta, self.thetadot]), step_size)
        self.z, self.zdot, self.theta, self.thetadot = x
        return True
