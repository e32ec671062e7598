"""The input `steering_wheel`, which any model with a steering ratio takes in place of its front wheels' angle."""

import math
from collections.abc import Callable

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.fmi.variables import ModelInterface, Variable
from chassisfmu.scenario.drive import Drive

# No FMU has it. It is geared down for each run, as a sweep may vary the ratio.
STEERING_WHEEL = Variable("steering_wheel", -2, "Real", "input", "rad", "", True, True, None, (-math.inf, math.inf))


def front_wheels(model: ModelInterface) -> list[Variable]:
    return model.find(model.roles["steering"])[:2]


def check_front_steers(model: ModelInterface, value_of: Callable[[str], float]) -> None:
    """`value_of` reads one of the car's properties."""
    for name in model.roles.among("steered"):
        front = model.find(name)[0].name
        if not value_of(front):
            raise InputError(
                f"{model.name} does not steer its front wheels ({front} is 0), which a steering wheel turns; "
                f"give {model.roles['steering']} itself"
            )


def geared(model: ModelInterface, value_of: Callable[[str], float], drive: Drive) -> Drive:
    """Return the drive with the front wheels' angles in place of the steering wheel's."""
    if STEERING_WHEEL not in drive.inputs:
        return drive
    check_front_steers(model, value_of)
    wheels, row = front_wheels(model), drive.inputs.index(STEERING_WHEEL)
    ratio = value_of(model.roles["steering_ratio"])
    starts, ends = (
        np.vstack([np.delete(rows, row, axis=0), *[rows[row] / ratio] * len(wheels)])
        for rows in (drive.starts, drive.ends)
    )
    return Drive(drive.times, [v for v in drive.inputs if v != STEERING_WHEEL] + wheels, starts, ends)
