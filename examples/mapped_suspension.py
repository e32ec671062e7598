"""MappedSuspension in FMPy: the front axle in bump, in roll and in steer. Run `chassisfmu build` first."""

import numpy as np
from fmpy import read_model_description, simulate_fmu
from plotting import plot

fmu = "fmus/native/MappedSuspension.fmu"
time = np.linspace(0, 6, 601)
bump, roll, steer = (np.sin(np.pi * time) * (time // 2 == phase) for phase in range(3))
# z is down, so a wheel that rises compresses its spring.
left, right = -0.06 * (bump + roll), -0.06 * (bump - roll)
inputs = [variable.name for variable in read_model_description(fmu).modelVariables if variable.causality == "input"]
signals = {
    "time": time,
    **dict.fromkeys(inputs, np.zeros_like(time)),
    "WhlPz[1]": left,
    "WhlPz[2]": right,
    "WhlVz[1]": np.gradient(left, time),
    "WhlVz[2]": np.gradient(right, time),
    "StrgAng[1]": 0.5 * steer,
    "StrgAng[2]": 0.5 * steer,
}
result = simulate_fmu(
    fmu,
    input=np.rec.fromarrays(list(signals.values()), names=list(signals)),
    start_values={"AntiSwayEnByAxl[1]": 1, "AntiSwayTrsK[1]": 600},
    stop_time=6,
    output_interval=0.01,
)


def both_sides(name, scale=1.0):
    return {"left": scale * result[name.format(1)], "right": scale * result[name.format(2)]}


plot(
    "mapped_suspension.png",
    "MappedSuspension, front axle: bump (0-2 s), roll (2-4 s), steer (4-6 s)",
    time,
    {
        "compression (mm)": both_sides("Info.Height[{}]", -1e3),
        "wheel force (N)": both_sides("WhlF[3,{}]"),
        "camber (deg)": both_sides("Info.Camber[{}]", 180 / np.pi),
        "wheel angle (deg)": both_sides("WhlSteer[{}]", 180 / np.pi),
    },
)
