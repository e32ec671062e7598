"""Bicycle in FMPy: a sine steer at two speeds. Run `chassisfmu build` first."""

import numpy as np
from fmpy import simulate_fmu
from plotting import plot

time = np.linspace(0, 10, 1001)
steering = 0.1 * np.sin(0.5 * time)
results = {
    f"{speed} m/s": simulate_fmu(
        "fmus/native/Bicycle.fmu",
        input=np.rec.fromarrays([time, steering, np.full_like(time, speed)], names="time,delta,vx"),
        stop_time=10,
        output_interval=0.01,
    )
    for speed in (10, 20)
}

plot(
    "bicycle.png",
    "Bicycle: sine steer (1 g is beyond a real tyre's linear range)",
    time,
    {
        "steering (deg)": {"delta": np.degrees(steering)},
        "yaw rate (deg/s)": {label: np.degrees(result["r"]) for label, result in results.items()},
        "sideslip (deg)": {label: np.degrees(result["beta"]) for label, result in results.items()},
        "lateral acceleration (g)": {label: result["ay"] / 9.81 for label, result in results.items()},
    },
)
