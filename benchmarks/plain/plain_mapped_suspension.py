"""The suspension as one would write it for pythonfmu directly, with SciPy's lookups: by track, or all at once."""

from functools import partial
from pathlib import Path

import numpy as np
from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Real
from scipy.interpolate import RegularGridInterpolator

INPUTS = dict.fromkeys(["WhlPz", "WhlRe", "WhlVz", "WhlFx", "WhlFy"], 4) | {"StrgAng": 2}
INPUTS |= dict.fromkeys(["WhlM", "VehP", "VehV"], (3, 4))
PORTS = ["VehF", "VehM", "WhlF", "WhlV", "WhlAng"]
OUTPUTS = dict.fromkeys([*PORTS, *(f"Info.{name}" for name in [*PORTS, "WhlP"])], (3, 4)) | {"WhlSteer": 4}
OUTPUTS |= {f"Info.{name}": 4 for name in ("Camber", "Caster", "Toe", "Height", "Power", "Energy")}
AXLES, SIDES = np.array([1, 1, 2, 2]), np.array([1, -1, 1, -1])


class PlainMappedSuspension(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.arrays = {name: np.zeros(shape) for name, shape in (INPUTS | OUTPUTS).items()}
        for name, array in self.arrays.items():
            causality = Fmi2Causality.input if name in INPUTS else Fmi2Causality.output
            for index in np.ndindex(array.shape):
                access = {"getter": partial(array.__getitem__, index), "setter": partial(array.__setitem__, index)}
                label = f"{name}[{','.join(str(i + 1) for i in index)}]"
                self.register_variable(Real(label, causality=causality, **access))
        self.vectorised = False
        self.register_variable(
            Boolean("vectorised", causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed)
        )
        tables = np.load(Path(self.resources, "tables.npz"))
        axes = [tables[f"f_susp_{name}_bp"] for name in ("dz", "dzdot", "strgdelta", "axl")]
        extended = partial(RegularGridInterpolator, bounds_error=False, fill_value=None)
        self.load, self.geometry = (
            extended(axes, tables["f_susp_fmz"]),
            extended([axes[0], *axes[2:]], tables["f_susp_geom"]),
        )
        self.nominal_height = np.median(axes[0])

    def look_up(self, table, *coordinates):
        points = np.column_stack(coordinates)
        return table(points).T if self.vectorised else np.transpose([table(point)[0] for point in points])

    def do_step(self, current_time, step_size):
        a = self.arrays
        d, v, delta = a["VehP"][2] - a["WhlPz"], a["VehV"][2] - a["WhlVz"], np.append(a["StrgAng"], [0, 0])
        force, _, a["Info.Energy"][:], a["Info.Power"][:] = self.look_up(self.load, d, v, SIDES * delta, AXLES)
        a["WhlAng"][:] = self.look_up(self.geometry, -d, SIDES * delta, AXLES)
        a["Info.Camber"][:], a["Info.Caster"][:], a["Info.Toe"][:] = a["WhlAng"]
        a["WhlSteer"][:] = delta + SIDES * a["Info.Toe"]
        a["Info.Height"][:] = self.nominal_height - d
        lever = a["WhlRe"] + a["Info.Height"]
        a["WhlF"][:] = a["WhlFx"], a["WhlFy"], force
        a["VehF"][:] = a["WhlFx"], a["WhlFy"], -force
        a["VehM"][:] = a["WhlM"] + [-a["WhlFy"] * lever, a["WhlFx"] * lever, np.zeros(4)]
        a["WhlV"][:] = *a["VehV"][:2], a["WhlVz"]
        a["Info.WhlP"][:] = *a["VehP"][:2], lever
        for name in PORTS:
            a[f"Info.{name}"][:] = a[name]
        return True
