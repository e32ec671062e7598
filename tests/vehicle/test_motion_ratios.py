"""A motion ratio that varies, against virtual work in closed form: ratio = 0.7 + travel / m."""

import numpy as np
import pytest
from pytest import approx
from vehicle.lookup import force, force_energy_power

from chassisfmu.errors import InputError

TRAVEL = np.linspace(-0.1, 0.1, 21)
RATIO, STROKE = 0.7 + TRAVEL, 0.7 * TRAVEL + TRAVEL**2 / 2
POINTS = "{ points = [[-0.1, 0.6], [0.1, 0.8]] }"


def rig(header, values):
    return f"travel [mm],{header}\n" + "".join(f"{s * 1e3},{v},0.5\n" for s, v in zip(TRAVEL, values, strict=True))


@pytest.mark.parametrize(
    ("data", "ratio"),
    [
        ("", POINTS),
        (rig("motion ratio,damper motion ratio", RATIO), '{ file = "data.csv" }'),
        (rig("spring travel [m],damper travel [m]", STROKE), '{ file = "data.csv" }'),
        (rig("Spring length [m],x", 0.3 - STROKE), '{ file = "data.csv" }'),
    ],
    ids=["points", "ratios", "stroke", "length"],
)
def test_a_spring_gives_the_slope_of_its_energy(axle, data, ratio):
    car = axle(data, spring=f"{{ rate = 5e4, motion_ratio = {ratio} }}", sprung_load="7000")
    at_spring = 3500 / 0.7 + 5e4 * STROKE
    pushed, energy, _ = force_energy_power(car, TRAVEL)
    assert pushed == approx(RATIO * at_spring, abs=0.5)
    assert energy - energy[10] == approx((at_spring**2 - 5000**2) / 1e5, abs=0.05)


def test_a_damper_and_a_stop(axle):
    car = axle(
        damper=f"{{ rate = 3000, motion_ratio = {POINTS} }}",
        bump_stop=f"{{ gap = 0.05, rate = 1e5, motion_ratio = {POINTS} }}",
    )
    stop = RATIO * 1e5 * np.maximum(STROKE - STROKE[15], 0)
    assert force(car, TRAVEL) == approx(3e4 * TRAVEL + stop, abs=0.5)
    assert force(car, TRAVEL, 0.5) - force(car, TRAVEL) == approx(3000 * RATIO**2 * 0.5)


@pytest.mark.parametrize(
    ("ratio", "message"),
    [
        ("{ points = [[-0.1, -0.6], [0.1, 0.8]] }", "motion_ratio: .*must be from 0.01 to 100"),
        ("{ points = [[0.05, 0.6], [0.1, 0.8]] }", "does not pass through zero"),
        ("{ points = [[-0.01, 1.5], [0.01, 0.5]] }", "does not rise"),
        ('{ file = "data.csv" }', 'add columns.ratio = "NAME"'),
        ("{ fil = 1 }", r"spring\.motion_ratio\.fil: unknown key; did you mean file"),
    ],
)
def test_a_wrong_ratio_is_refused(axle, ratio, message):
    with pytest.raises(InputError, match=message):
        axle(rig("damper ratio,x", RATIO), spring=f"{{ rate = 5e4, motion_ratio = {ratio} }}", sprung_load="7000")
