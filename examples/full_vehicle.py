"""FullVehicle in FMPy: pull away, change lane, and brake to a halt. Run `chassisfmu build` first."""

import numpy as np
from fmpy import simulate_fmu
from plotting import plot

time = np.linspace(0, 15, 1501)
wheels = {"front left": 1, "front right": 2, "rear left": 3, "rear right": 4}
signals = {"time": time}
for i in wheels.values():
    is_front = i <= 2
    signals[f"DrvTrq[{i}]"] = np.interp(time, [0.5, 1, 6, 6.5], [0, 350, 350, 20])
    signals[f"BrkTrq[{i}]"] = np.interp(time, [10, 10.3], [0, 1000 if is_front else 500])
    signals[f"RoadHeight[{i}]"] = np.zeros_like(time)
    if is_front:
        signals[f"StrgAng[{i}]"] = 0.06 * np.sin(np.pi * (time - 7)) * (abs(time - 8) < 1)
result = simulate_fmu(
    "fmus/native/FullVehicle.fmu",
    input=np.rec.fromarrays(list(signals.values()), names=list(signals)),
    stop_time=15,
    output_interval=0.01,
)

plot(
    "full_vehicle.png",
    "FullVehicle: pull away, change lane, stop",
    time,
    {
        "speed (km/h)": {"vx": 3.6 * result["vx"]},
        "acceleration (m/s²)": {name: result[name] for name in ("ax", "ay")},
        "body angle (deg)": {name: np.degrees(result[name]) for name in ("roll", "pitch")},
        "tyre load (N)": {label: result[f"TireFz[{i}]"] for label, i in wheels.items()},
    },
)
