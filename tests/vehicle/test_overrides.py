"""Values that are set from outside reach the FMU as a user expects, or are refused."""

import math

import pytest
from pytest import approx

import chassisfmu
from chassisfmu.errors import InputError
from chassisfmu.modelling import Model, Part
from chassisfmu.models import FullVehicle
from chassisfmu.vehicle import load
from chassisfmu.vehicle.file.rewriting import rewritten
from chassisfmu.vehicle.hosts import hosted


def test_another_mass_sags_the_car_as_the_fmus_own_parameter_does(car_with):
    path = car_with(without=("nominal_load", "slip_stiffness"))  # These then follow from the static load.
    turn = {"stop_time": 0.2, "inputs": {"StrgAng": 0.02}}
    by_file, by_fmu = (
        chassisfmu.simulate(path, parameters={name: 2000, "vx0": 20}, **turn) for name in ("body.mass", "Mb")
    )
    assert by_file["SuspTravel"][0, 2] == approx(650 * 9.81 * 1.2 / 2.7 / 2 / (55e3 * 0.7**2), rel=0.01)
    for name in ("SuspTravel", "r"):
        assert by_file[name] == approx(by_fmu[name], abs=1e-9)


@pytest.mark.parametrize("change", [{"gravity": 5}, {"body.cg_position": 1.4}, {"axle.2.position": 3}])
def test_no_weight_changes_the_springs(car, change):
    before, after = (load(car, overrides, "MappedSuspension") for overrides in ({}, change))
    assert (after.suspension.values["f_susp_fmz"] == before.suspension.values["f_susp_fmz"]).all()
    assert after.description.axles[0].sprung_load != approx(before.description.axles[0].sprung_load)
    assert not after.warnings


def test_a_chosen_preload_is_listed(car):
    assert f"axle.1.spring: no preload given, so {1350 * 9.81 * 1.5 / 2.7 / 2 / 0.8:.0f} N" in load(car).assumptions[0]


@pytest.mark.parametrize(
    ("section", "path", "model"),
    [
        ("[FullVehicle]\nMb = 2000", "body.mass", None),
        ("[FullVehicle]\nTireMu = 1.2", "axle.2.tire.friction", "FullVehicle"),
        ("[FullVehicle]\nAntiSwayR = 0.3", "MappedSuspension.AntiSwayR", "FullVehicle"),
        ("[MappedSuspension]\nAntiSwayTrsK = 900", "axle.1.anti_roll_bar.roll_stiffness", "Bicycle"),
        ("[HalfCar]\nkf = 3e4", "axle.1.spring.scale", "HalfCar"),
    ],
)
def test_a_key_that_a_section_overrules_is_refused(car_with, section, path, model):
    with pytest.raises(InputError, match=rf"cannot set {path}: \[\w+\] \w+ goes before it"):
        load(car_with(section), {path: 1.5}, model)


def test_a_key_that_every_axle_overrules_is_refused(car):
    with pytest.raises(InputError, match="each axle's own goes before it"):
        load(car, {"axle.1.tire.friction": 1, "axle.2.tire.friction": 1, "tire.friction": 0.5})


def test_only_the_overruled_model_is_refused(car_with):
    vehicle = load(car_with("[HalfCar]\nkf = 3e4"), {"axle.1.spring.scale": 2})
    assert "FullVehicle" in vehicle.configurations
    assert "[HalfCar] kf goes before it" in vehicle.left_out["HalfCar"]


def test_a_sweep_of_an_overruled_key_is_refused(car_with):
    with pytest.raises(chassisfmu.ChassisError, match="Mb goes before it"):
        chassisfmu.sweep(car_with("[FullVehicle]\nMb = 2000"), {"body.mass": [1350, 1500]}, "max(Z)", stop_time=0.1)


def test_the_figures_are_those_of_the_fmu_that_a_section_changes(car_with):
    vehicle = load(car_with("[FullVehicle]\nMb = 2000\nTireKz = 1e5\nAntiSwayTrsK = 0"))
    figures = {figure.label: figure.value for figure in vehicle.figures}
    corner, rate = 2000 * 1.2 / 2.7 / 2, 55e3 * 0.7**2
    expected = {
        "Total mass": 2160,
        "Tyre load, axle 2": (corner + 38) * 9.81,
        "Sag from the design position, axle 2": 650 / 2000 * corner * 9.81 / rate * 1e3,
        "Ride frequency with tyre, axle 2": math.sqrt(1 / (1 / rate + 1e-5) / corner) / math.tau,
        "Roll stiffness, axle 2": math.radians(rate * 1.54**2 / 2),
    }
    assert {label: figures[label] for label in expected} == approx(expected)
    assert figures["Understeer gradient of Bicycle"] != approx(figures["Understeer gradient"], rel=0.01)


@pytest.mark.parametrize("change", [{"axle.1.brake_share": 0.8}, {"body.cg_height": 0.7}, {"axle.1.driven": True}])
def test_no_weight_or_share_moves_the_links(car_with, change):
    path = car_with("anti_lift = 0.4\nanti_squat = 0.3")  # on the rear axle
    before, after = (load(path, overrides).configurations["FullVehicle"].values for overrides in ({}, change))
    assert (after["PathPatchX"], after["PathCentreX"]) == (before["PathPatchX"], before["PathCentreX"])
    path.write_text(rewritten(path, change, {}, path.parent, []))
    assert load(path).configurations["FullVehicle"].values["PathPatchX"][0] == approx(before["PathPatchX"][0], rel=1e-5)


@pytest.mark.parametrize(
    ("heading", "more", "overrides", "message"),
    [
        ("sensor.right", "hieght = 1", {}, "sensor.right.hieght: unknown key; did you mean height"),
        ('load."roof box"', "mass = 20", {}, "'roof box' could not be switched on"),
        ("load.1", "mass = 20", {}, "'1' could not be switched on"),
        ("load.luggage", "mass = 20", {"load.lugage.on": True}, "no such load; did you mean luggage"),
    ],
)
def test_a_slip_in_a_named_point_is_explained(vehicle, heading, more, overrides, message):
    with pytest.raises(InputError, match=message):
        vehicle(f"[{heading}]\nposition = 1\nheight = 1\n{more}", overrides=overrides)


@pytest.mark.parametrize("key", ["mass", "position", "height", "right"])
def test_a_value_of_a_load_that_is_off_is_refused(car_with, key):
    path, given = car_with("[load.box]\nmass = 20\nposition = 1\nheight = 1"), {f"load.box.{key}": 0.5}
    with pytest.raises(InputError, match=r"that load is off; set load.box.on=true"):
        load(path, given)
    with pytest.raises(InputError, match="that load is off"):
        chassisfmu.sweep(path, {f"load.box.{key}": [0.5, 1]}, "max(theta)", model="HalfCar", stop_time=0.1)
    assert getattr(load(path, given | {"load.box.on": True}).description.loads["box"], key) == 0.5


class Heavy(FullVehicle):
    Mb = 1800


class AsByDefault(FullVehicle):
    Mb = 1350


class Holder(Model):
    car = Part(FullVehicle, values={"Mb": 1350})


@pytest.mark.parametrize(("host", "mass"), [(Heavy, 1350), (Heavy, 1351), (AsByDefault, 1351), (Holder, 1351)], ids=str)
def test_a_value_that_host_and_file_both_state_is_refused_whatever_the_default(car, host, mass):
    with pytest.raises(InputError, match="both set Mb;"):
        hosted(load(car, {"body.mass": mass}), host)


def test_a_host_s_value_goes_before_a_generic_one(car_with):
    class OnTheMoon(FullVehicle):
        g, TireCx = 1.62, 5e4

    path = car_with(without=("slip_stiffness",))
    values = hosted(load(path), OnTheMoon).values
    assert (values["g"], values["TireCx"]) == (1.62, [5e4, 5e4])
    with pytest.raises(InputError, match="both set g;"):
        hosted(load(path, {"gravity": 9.81}), OnTheMoon)


def test_overrides_may_add_a_load(vehicle):
    new = {"load.box.mass": 20, "load.box.position": 1, "load.box.height": 1, "load.box.on": True}
    assert vehicle("[HalfCar]", overrides=new).description.loads["box"].mass == 20


def test_a_section_may_choose_simpler_parts_than_the_file_describes(tmp_path):
    path = chassisfmu.write_example(tmp_path)
    simpler = {"tire": "simple", "wheel_path": "straight", "compliance": "rigid"}
    overrides = {f"FullVehicle.{option}": choice for option, choice in simpler.items()}
    described, chosen = (load(path, given, "FullVehicle").configurations["FullVehicle"] for given in ({}, overrides))
    assert {option: chosen.values[option] for option in simpler} == simpler
    assert chosen.values["TireCy"] == described.values["TireCy"]


def test_a_key_of_a_part_that_is_left_out_is_refused_and_so_is_an_unknown_model(car):
    given = {"axle.1.compliance.toe_per_side_force": -1e-6}
    chosen = load(car, given | {"FullVehicle.compliance": "linear"}).configurations["FullVehicle"]
    assert chosen.values["ToePerFy"] == [-1e-6, 0]
    with pytest.raises(InputError, match=r"\[FullVehicle\] compliance goes before it"):
        load(car, given | {"FullVehicle.compliance": "Rigid"})
    with pytest.raises(InputError, match="did you mean Bicycle"):
        load(car, model="Bicyle")
