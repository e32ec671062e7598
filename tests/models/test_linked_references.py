"""Vehicles from hardpoints against the stored sweeps and runs of their MuJoCo models."""

import pytest

from validation.linkages import replay


def having(pattern):
    return [name for name in replay.VEHICLES if any((replay.FOLDER / name).glob(pattern))]


@pytest.mark.parametrize("vehicle", having("rig_*.csv"))
def test_the_rigs_agree(vehicle):
    errors = replay.rig_errors(vehicle)
    beyond = {
        name: error for name, error in errors.items() if not error < (0.02 if name.endswith(replay.ANGLES) else 0.2)
    }
    assert errors and beyond == {}


@pytest.mark.parametrize("vehicle", having("run_*.csv"))
def test_the_traces_agree(vehicle):
    errors = replay.run_errors(vehicle)
    assert errors and {name: error for name, error in errors.items() if not error < 2} == {}
