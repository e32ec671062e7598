"""The road, the driver and the tests around a vehicle with more than four wheels."""

import math

import numpy as np
import pytest

from chassisfmu import InputError, SimulationError, circle, figures, iso8608, open_fmu, simulate, step, sweep
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import FullVehicle

HITCH_BEHIND, DRAWBAR = 2.5, 3.3  # m, from the car's centre, and to the trailer's axle
TOWING = {"NumAxl": 3, "trailer": "towed", "AxleX": [0, 0, -0.3], "AxleMass": [0, 0, 550]}
pytestmark = pytest.mark.filterwarnings("ignore:.*OutOfRange")


@pytest.fixture(scope="module")
def towing():
    return open_fmu(configure(FullVehicle, TOWING))


def test_a_trailer_starts_steady_on_its_smaller_circle(towing):
    result = simulate(towing, 3, 0.01, inputs=circle(12), outputs=["WhlX", "WhlY", "Articulation", "lr"], speed=1)
    radii = np.hypot(result["WhlX"], result["WhlY"] - 12).reshape(-1, 3, 2).mean(axis=2)
    rear = result["lr"][0]
    assert radii[:, 2] == pytest.approx(math.sqrt(12**2 - rear**2 + (HITCH_BEHIND - rear) ** 2 - DRAWBAR**2), abs=0.02)
    assert np.ptp(result["Articulation"]) < 1e-3
    assert not result.outcome.ranges_left


def test_each_axle_meets_the_road_at_its_own_place(towing):
    road = iso8608("B")
    result = simulate(towing, 4, 0.002, inputs=road, outputs=["RoadHeight", "WhlX"], speed=10)
    for wheel in (2, 4):
        seen_by_front = np.interp(result["WhlX"][600:, wheel], result["WhlX"][:, 0], result["RoadHeight"][:, 0])
        assert result["RoadHeight"][600:, wheel] == pytest.approx(seen_by_front, abs=0.05 * seen_by_front.std())


def test_the_driver_brakes_in_a_tight_bend_though_the_trailer_is_slower(towing):
    result = simulate(towing, 3, 0.01, inputs=circle(6), outputs=["vx"], speed=step(-4, at=0.5, rise=1.5, offset=4))
    assert result["vx"] == pytest.approx(np.interp(result.time, [0.5, 2], [4, 0]), abs=0.3)


def test_a_jackknife_ends_the_run(towing):
    with pytest.raises(SimulationError, match="jackknifed") as raised:
        simulate(towing, 30, 0.01, inputs={"StrgAng": 0.1}, outputs=["vx"], speed=-2)
    assert raised.value.result.outcome.ending == "jackknifed"


def test_a_sweep_counts_six_locked_wheels(towing):
    table = sweep(towing, {"TrailerMb": [600]}, {"locked": "locked_wheels(30 km/h, demand=4 g)"})
    assert (list(table["locked"]), table.units["locked"]) == ([6], "of 6")


def test_the_four_post_rig_says_why_it_does_not_apply(towing):
    with pytest.raises(InputError, match="has 6 wheels"):
        figures.four_post(towing)
