"""`Vehicle.varied` gives what a fresh `load` does, to the bit."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from chassisfmu.errors import InputError
from chassisfmu.storage import reporting_reads
from chassisfmu.vehicle import load, write_example
from chassisfmu.vehicle.file.document import read_document, validate
from chassisfmu.vehicle.remarks import Remarks

ZOO = sorted((Path(__file__).parents[1] / "zoo").glob("**/*.toml"))
MODELS = ("HalfCar", "FullVehicle", "MappedSuspension", "Bicycle")
OTHER_FORMS = {
    "axle.1.damper": [{"bump": 900, "rebound": 2500}, "2 N s/mm"],
    "axle.2.spring.motion_ratio": [{"points": [[-0.1, 0.6], [0.1, 0.8]]}],
    "axle.1.anti_dive": [0.2, 0.0, -0.0],
    "axle.2.roll_centre_height": ["90 mm"],
    "axle.1.compliance.toe_per_side_force": ["-0.1 deg/kN"],
    "axle.1.kinematics.toe": ["0.2 deg", "9 deg"],
    "axle.2.wheels": [2, 4, 2.0],
    "axle.2.tire.friction": [0.8],
    "tire.coefficients.LMUY": [0.9],
    "load.luggage.on": [True, 1],
    "sensor.roof": [{"position": 1.5, "height": 1.4}],
    "HalfCar.kf": [30000, -1],
    "FullVehicle.Mb": [1500],
    "FullVehicle.wheel_path": ["straight"],
    "MappedSuspension.AntiSwayEnByAxl": [[True, False]],
    "body.mas": [1],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("varied")
    return [*(write_example(folder / name, name) for name in ("car", "plain_car", "formula", "truck")), *ZOO]


def numbers_and_switches(node, path=""):
    """Yield each value of the validated file with its dotted path, so that a new key is tried as well."""
    if isinstance(node, BaseModel | dict):
        for key, item in dict(node).items():
            yield from numbers_and_switches(item, f"{path}{key}.")
    elif path == "axle.":
        for number, axle in enumerate(node, 1):
            yield from numbers_and_switches(axle, f"axle.{number}.")
    elif isinstance(node, float | bool):
        yield path.removesuffix("."), node


def values_of(path):
    return dict(numbers_and_switches(validate(read_document(path), Remarks(path))))


def changed(value, factor):
    return not value if isinstance(value, bool) else value * factor or 0.01


def outcome(make):
    try:
        vehicle = make()
    except InputError as error:
        return list(error.problems)
    models = vehicle.configurations
    values = {
        model: [(name, bits(value), name in models.stated(model)) for name, value in models[model].values.items()]
        for model in models
    }
    return values, vehicle.warnings, vehicle.assumptions, vehicle.left_out


def bits(value):
    return (value.shape, hash(value.tobytes())) if isinstance(value, np.ndarray) else repr(value)


@pytest.mark.parametrize("model", ["HalfCar", "FullVehicle"])
def test_each_value_of_the_example_alone(files, model):
    vehicle = load(files[0], model=model)
    for key, value in values_of(files[0]).items():
        overrides = {key: changed(value, 1.1)}
        assert outcome(lambda: vehicle.varied(overrides)) == outcome(lambda: load(files[0], overrides, model)), key  # noqa: B023


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(data=st.data())
def test_any_values_in_any_order(files, data):
    path, model = data.draw(st.sampled_from(files)), data.draw(st.sampled_from(MODELS[:3]))
    values = values_of(path)

    def some_overrides():
        keys = data.draw(st.lists(st.sampled_from([*values, *OTHER_FORMS]), max_size=2))
        factors = st.sampled_from([1.0, 0.9, 1.25, 1e3])
        return {
            key: changed(values[key], data.draw(factors))
            if key in values
            else data.draw(st.sampled_from(OTHER_FORMS[key]))
            for key in keys
        }

    try:
        vehicle = load(path, so_far := some_overrides(), model)
    except InputError:
        vehicle = load(path, so_far := {}, model)
    for _ in range(3):
        more = some_overrides()
        expected = outcome(lambda: load(path, so_far | more, model))  # noqa: B023
        assert outcome(lambda: vehicle.varied(more)) == expected  # noqa: B023
        if isinstance(expected, tuple):
            vehicle, so_far = vehicle.varied(more), so_far | more


def test_another_model_and_a_pickled_vehicle(files):
    vehicle, overrides = load(files[1], model="HalfCar"), {"axle.1.spring.scale": 1.2}
    vehicle = pickle.loads(pickle.dumps(vehicle.varied({})))
    assert outcome(lambda: vehicle.varied(overrides, "Bicycle")) == outcome(
        lambda: load(files[1], overrides, "Bicycle")
    )


def test_what_does_not_follow_is_neither_read_nor_made_again(files):
    first, read = load(files[0], model="FullVehicle").varied({}), []
    with reporting_reads(read.append):
        second = first.varied({"axle.1.damper.scale": 1.3})
        second.check_settable(["axle.2.spring.scale", "load.luggage.on"])
    before, after = (vehicle.configurations["FullVehicle"].values for vehicle in (first, second))
    assert [name for name in before if after[name] is not before[name]] == ["f_susp_fmz"]
    assert not read


@pytest.mark.parametrize(
    ("path", "cause"),
    [("axle.1.damper.scal", "scale"), ("axle.3.track", "no number 3"), ("load.lugage.on", "luggage")],
)
def test_a_name_that_leads_nowhere_is_refused(files, path, cause):
    with pytest.raises(InputError, match=cause):
        load(files[0], model="HalfCar").check_settable([path])


def test_two_versions_of_a_file_are_never_mixed(tmp_path):
    vehicle = load(write_example(tmp_path / "car"), model="HalfCar")
    spring = tmp_path / "car" / "front_spring.csv"
    spring.write_bytes(spring.read_bytes() + b"\n")
    with pytest.raises(InputError, match=r"front_spring\.csv: was changed"):
        vehicle.varied({"axle.1.spring.motion_ratio": 0.9})
