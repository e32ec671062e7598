"""The input `steering_wheel`, which any model with a steering ratio takes in place of its front wheels' angle."""

import math
from collections.abc import Callable

import numpy as np

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance
from chassisfmu.errors import InputError
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.drive import Drive

# No FMU has it. It is geared down for each run, as a sweep may vary the ratio.
STEERING_WHEEL = Variable("steering_wheel", -2, "Real", "input", "rad", "", True, True, None, (-math.inf, math.inf))


def front_wheels(fmu: Fmu) -> list[Variable]:
    return fmu.find(fmu.roles["steering"])[:2]


def check_front_steers(fmu: Fmu, value_of: Callable[[str], float]) -> None:
    """`value_of` reads one of the car's properties."""
    for name in fmu.roles.among("steered"):
        front = fmu.find(name)[0].name
        if not value_of(front):
            raise InputError(
                f"{fmu.name} does not steer its front wheels ({front} is 0), which a steering wheel turns; "
                f"give {fmu.roles['steering']} itself"
            )


def geared(instance: Instance, drive: Drive) -> Drive:
    """Return the drive with the front wheels' angles in place of the steering wheel's."""
    if STEERING_WHEEL not in drive.inputs:
        return drive
    check_front_steers(instance.fmu, instance.value)
    wheels, row = front_wheels(instance.fmu), drive.inputs.index(STEERING_WHEEL)
    ratio = instance.value(instance.fmu.roles["steering_ratio"])
    starts, ends = (
        np.vstack([np.delete(rows, row, axis=0), *[rows[row] / ratio] * len(wheels)])
        for rows in (drive.starts, drive.ends)
    )
    return Drive(drive.times, [v for v in drive.inputs if v != STEERING_WHEEL] + wheels, starts, ends)
