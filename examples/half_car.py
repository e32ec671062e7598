"""HalfCar in FMPy: a pitch moment from 3 s, and a 10 mm road step at 7 s. Run `chassisfmu build` first."""

import numpy as np
from fmpy import simulate_fmu
from plotting import plot

# Two rows at one time make a step. A positive h moves the road down.
inputs = np.array(
    [(0, 0, 0), (3, 0, 0), (3, 100, 0), (7, 100, 0), (7, 100, 0.01), (10, 100, 0.01)],
    dtype=[("time", float), ("My", float), ("h", float)],
)
result = simulate_fmu("fmus/native/HalfCar.fmu", input=inputs, stop_time=10, output_interval=0.01)

plot(
    "half_car.png",
    "HalfCar: a pitch moment at 3 s, a road step at 7 s",
    result["time"],
    {
        "height (mm)": {"z": 1e3 * result["z"]},
        "pitch (deg)": {"theta": np.degrees(result["theta"])},
        "axle force (N)": {"Ff": result["Ff"], "Fr": result["Fr"]},
    },
)
