import pickle
import re
import subprocess

import fmpy
import fmpy.validation
import numpy as np
import pycrg
import pytest
from made_up_cars import write_car
from scipy.special import fresnel

import chassisfmu
from chassisfmu import bump, circle, figures, iso8608, opencrg, route, simulate, step, straight, sweep
from chassisfmu.cli import main
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.scenario.excitations import Road, road
from chassisfmu.tracing.kernels import Trace

CAR = "FullVehicle"
PATCH = 0.31 / 2
UNDER_WHEELS = ["WhlX", "WhlY", "RoadHeight", "RoadSlopeX", "RoadSlopeY"]
pytestmark = pytest.mark.filterwarnings("ignore:.*OutOfRange")


def test_a_bump_beyond_where_the_car_stops_is_never_met():
    inputs = [bump(at=30), {"BrkTrq": 600}]
    result = simulate(CAR, 6, 0.01, inputs=inputs, outputs=["X", "RoadHeight"], speed=10)
    assert (5 < result["X"][-1] < 30, result["RoadHeight"].any()) == (True, False)


def test_a_bump_is_met_where_it_lies_whatever_the_speed_does():
    result = simulate(CAR, 5, inputs=bump(0.02, 2, at=9), outputs=UNDER_WHEELS, speed=lambda t: 1.5 * t)
    tops = result["WhlX"][result["RoadHeight"].argmax(axis=0), range(4)]
    assert tops == pytest.approx(1.2 + 10, abs=0.01)


def test_ride_figures_do_not_depend_on_the_step():
    options = {"inputs": iso8608("B"), "speed": "80 km/h", "stop_time": 15}
    tables = [sweep(CAR, {"Mb": [1350]}, "ride", step=step, **options) for step in (1e-4, 1e-3, 1e-2)]
    for name in ("comfort", "lateral_comfort", "tire_load", "travel", "peak_travel"):
        values = [table[name][0] for table in tables]
        assert np.ptp(values) < 0.01 * values[0], name


def test_the_driver_keeps_to_a_rough_road_without_adding_to_its_ride_figures():
    steered, held = (
        simulate(CAR, 30, 0.005, inputs=[iso8608("B"), more], outputs=["ay", "Y"], speed=22)
        for more in ({}, {"StrgAng": 0})
    )
    felt = [figures.weighted_rms(result.time, result["ay"], "Wd") for result in (steered, held)]
    assert (felt[0], np.abs(steered["Y"]).max() < 0.2) == (pytest.approx(felt[1], rel=0.04), True)


@pytest.mark.parametrize("wavelength", [PATCH, 0.3, 3])
def test_the_tyre_averages_the_road_over_its_contact_patch(wavelength):
    distance = np.linspace(0, 20 * wavelength, 4001)
    heights = 1e-3 * np.sin(2 * np.pi * distance / wavelength)
    wavy = Road(distance, heights, -heights, repeats=True)
    result = simulate(CAR, 1, inputs=wavy, outputs=UNDER_WHEELS, speed=5)
    phase, kept = 2 * np.pi * (result["WhlX"] - 1.2) / wavelength, 1e-3 * np.sinc(PATCH / wavelength)
    sides = np.array([1, -1, 1, -1])
    assert result["RoadHeight"] == pytest.approx(sides * kept * np.sin(phase), abs=1e-6)
    assert result["RoadSlopeX"] == pytest.approx(sides * kept * np.cos(phase) * 2 * np.pi / wavelength, abs=1e-5)


def test_a_road_without_a_centre_line_lies_under_a_car_that_the_user_steers():
    inputs = [bump(0.02, 4, at=40, side="left"), {"StrgAng": 0.15}]
    result = simulate(CAR, 10, 0.01, inputs=inputs, outputs=["RoadHeight", "psi"], speed=5)
    assert result["RoadHeight"].max(axis=0) == pytest.approx([0.02, 0, 0.02, 0], abs=1e-4)
    top = result["RoadHeight"][:, 0].argmax()
    assert (result.time[top], result["psi"][top] > 2) == (pytest.approx(42 / 5, abs=0.02), True)


def test_a_banked_circle_is_a_cone_and_carries_the_bend_at_the_neutral_speed():
    radius, bank = 60, 0.3
    speed = np.sqrt(9.81 * (radius - 0.55 * np.sin(bank)) * np.tan(bank))
    result = simulate(CAR, 35, 0.02, inputs=circle(radius, bank), outputs=[*UNDER_WHEELS, "TireFy"], speed=speed)
    x, y = result["WhlX"], result["WhlY"] - radius
    from_centre = np.hypot(x, y)
    assert result["RoadHeight"] == pytest.approx((from_centre - radius) * np.tan(bank), abs=2e-4)
    assert result["RoadSlopeX"] == pytest.approx(x / from_centre * np.tan(bank), abs=2e-4)
    assert result["RoadSlopeY"] == pytest.approx(y / from_centre * np.tan(bank), abs=2e-4)
    assert abs(result["TireFy"][-200:].sum(axis=1).mean()) < 0.015 * 1510 * 9.81 * np.tan(bank) + 50


def test_an_unbraked_car_rolls_back_and_a_driver_holds_it():
    options = {"inputs": straight(grade=0.2), "outputs": ["vx", "X"], "stop_time": 3, "step": 0.01}
    rolling = simulate(CAR, parameters={"TireRollRes": 0, "DragArea": 0}, **options)
    assert rolling["vx"][-1] == pytest.approx(-3 * 9.81 * np.sin(np.arctan(0.2)) / (1 + 4.8 / 0.31**2 / 1510), rel=0.01)
    assert np.ptp(simulate(CAR, speed=0, **options)["X"][200:]) < 0.002


def test_a_route_by_curvature_is_a_clothoid_and_its_friction_may_jump():
    made = route([0, 30, 30, 60], curvature=[0, 0.02, 0.02, 0.04], friction=[1, 1, 0.7, 0.7])
    scale = np.sqrt(np.pi * 60 / 0.04)
    result = simulate(CAR, step=0.01, inputs=made, outputs=["X", "Y", "road.distance", "RoadMu"], speed=8)
    y, x = scale * np.array(fresnel(result["road.distance"] / scale))
    assert np.hypot(result["X"] - x, result["Y"] - y).max() < 0.1
    assert result["road.distance"][-1] == pytest.approx(60, abs=0.1)
    assert result["road.distance"][(result["RoadMu"][:, 0] < 0.85).argmax()] == pytest.approx(30 - 1.2, abs=0.2)


def test_a_closed_route_through_points_is_driven_round_from_where_the_car_is_put():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    oval = route(x=500 + 40 * np.cos(angles), y=25 * np.sin(angles), height=np.sin(angles), closed=True)
    for parameters, start in (({}, (540, 0)), ({"X0": 500, "Y0": -25}, (500, -25))):
        result = simulate(CAR, 25, 0.02, parameters, oval, ["X", "Y", "Z", "psi"], speed=9)
        assert (result["X"][0], result["Y"][0]) == pytest.approx(start)
        assert np.hypot((result["X"] - 500) / 40, result["Y"] / 25) == pytest.approx(1, abs=0.005)
        assert -result["Z"] == pytest.approx(result["Y"] / 25, abs=0.03)
        assert np.ptp(result["psi"]) > 2 * np.pi


@pytest.mark.parametrize("model", [CAR, "HalfCar"])
def test_a_run_ends_with_its_road_whatever_the_speed_does(model):
    made = route([0, 50, 100], height=[0, 0, 1])
    assert simulate(model, step=0.01, inputs=made, speed=lambda t: 5 + t).time[-1] == pytest.approx(10, abs=0.02)
    with pytest.raises(SimulationError, match=r"the road ends after (10|9\.9)"):
        simulate(model, 11, 0.01, inputs=made, speed=lambda t: 5 + t)


def test_a_car_that_the_user_pushes_is_not_run_past_the_roads_end():
    result = simulate(CAR, step=0.01, inputs=[route([0, 50]), {"DrvTrq": 300}], outputs=["X"], speed=10)
    assert result["X"][-1] == pytest.approx(50, abs=0.3)


def test_a_new_road_speed_or_value_traces_and_compiles_nothing(tmp_path, monkeypatch):
    van = write_car(tmp_path, "van")
    simulate(van, 0, speed=10)
    monkeypatch.setattr(Trace, "__init__", None)
    monkeypatch.setattr(subprocess, "run", None)
    options = {"stop_time": 2, "inputs": circle(50, surface=iso8608("C", length=100)), "speed": 12}
    table = sweep(van, {"body.mass": [2800, 3400], "driver.max_slip": [0.1]}, "final(Mass)", **options)
    assert table["final(Mass)"].tolist() == [2800 + 260, 3400 + 260]
    swept = sweep(van, {"body.mass": [2800]}, "peak(road.offset)", **options)["peak(road.offset)"]
    alone = simulate(van, parameters={"body.mass": 2800}, outputs=["road.offset"], **options)
    assert swept.tolist() == [np.abs(alone["road.offset"]).max()]


@pytest.mark.parametrize(("kind", "stop_time"), [("native", 2), ("python", 0.3)])
def test_a_bare_fmu_gets_the_same_road_and_driver(fmus, kind, stop_time):
    bend = {"curvature": [0, 0, -1 / 40, -1 / 40], "bank": [0, 0, -0.1, -0.1]}
    made = route([0, 2, 8, 100], **bend, friction=(0.9, 0.7), surface=iso8608("C", length=100))
    # Only the built-in driver can start every state steady. With a yaw rate given and no pedal, both start alike.
    lift = chassisfmu.points([0, 0.01, 1.5, 1.51], [1, 0, 0, 1])
    options = {
        "inputs": [made, {"SuspForce[1]": step(500, at=0.1), "driver.lift": lift}],
        "outputs": ["vx", "r", "TireFz", "DrvTrq", "StrgAng", "RoadHeight", "road.distance", "driver.off_path"],
        "parameters": {"Mb": 1500, "driver.max_acceleration": 1, "r0": 0},
        "speed": step(2, at=0.2, rise=1, offset=12),
    }
    bare = pickle.loads(pickle.dumps(chassisfmu.open_fmu(fmus / kind / f"{CAR}.fmu")))
    ours, built_in = (simulate(source, stop_time, 0.01, **options) for source in (bare, CAR))
    for name in built_in:
        assert ours[name] == pytest.approx(built_in[name], abs=0.02 * np.ptp(built_in[name]) + 1e-9), name


def test_a_bare_fmu_that_has_no_steady_turn_says_so_and_overturns_as_the_built_in_one_does(fmus):
    outcomes = []
    for source in (fmus / f"native/{CAR}.fmu", CAR):
        with pytest.raises(chassisfmu.SimulationError) as caught:
            simulate(source, 5, 0.01, {"hcg": 1.2, "TireMu": 1.2}, circle(40), ["roll"], speed=18)
        outcomes.append(caught.value.result.outcome)
    assert [(o.ending, o.ranges_left[0].name) for o in outcomes] == [("overturned", "driver.unsteady_start")] * 2
    assert outcomes[0].time == pytest.approx(outcomes[1].time, rel=0.1)


def test_a_bare_fmu_is_linearised_at_the_same_cruise(fmus):
    bare, built_in = (figures.linearise(source).modes() for source in (fmus / f"native/{CAR}.fmu", CAR))
    assert [mode.pole for mode in bare] == pytest.approx([mode.pole for mode in built_in], rel=1e-4)


def test_car_road_and_driver_are_one_fmu_whose_demand_drives_an_outside_powertrain(tmp_path):
    options = ["--road", "circle(80 m, surface=B)", "--speed", "36 km/h", "--kind", "native", "--out", str(tmp_path)]
    assert main(["build", "--model", CAR, "--driver", *options]) == 0
    path = str(tmp_path / "native" / f"Driven{CAR}.fmu")
    assert fmpy.validation.validate_fmu(path) == []
    assert len(fmpy.read_model_description(path).modelVariables) < 1000
    theirs = fmpy.simulate_fmu(path, stop_time=1, output_interval=0.01)
    ours = simulate(CAR, 1, 0.01, inputs=circle(80, surface=iso8608("B")), speed=10)
    assert theirs["TireFz[1]"] == pytest.approx(ours["TireFz[1]"], rel=0.005)

    exchanged = fmpy.simulate_fmu(path, stop_time=0.2, output_interval=0.01, fmi_type="ModelExchange")
    assert len(exchanged) == 21  # Each event would add rows.
    assert exchanged["TireFz[1]"] == pytest.approx(ours["TireFz[1]"][:21], rel=0.01)

    engine = {"torque": 0.0}

    def powertrain(time, recorder):
        """It lags by 0.2 s, gives 80 % of what is asked, and drives the rear wheels."""
        fmu, names = recorder.fmu, {v.name: v.valueReference for v in recorder.modelDescription.modelVariables}
        (demand,) = fmu.getReal([names["driver.drive_demand"]])
        engine["torque"] += (0.8 * demand - engine["torque"]) * 0.01 / 0.2
        fmu.setReal([names["DrvTrq[3]"], names["DrvTrq[4]"]], [engine["torque"] / 2] * 2)
        fmu.setReal([names["driver.target_speed"]], [10 + min(time, 3)])
        return True

    starts = {"driver.drives": 0}
    run = fmpy.simulate_fmu(path, stop_time=6, output_interval=0.01, start_values=starts, step_finished=powertrain)
    assert run["vx"] == pytest.approx(10 + np.minimum(run["time"], 3), abs=1 / 3.6)
    assert not run["driver.drive_torque[1]"].any()
    with pytest.raises(InputError, match="has its road built in"):
        simulate(path, inputs=bump(), speed=10)


def write_crg(path, **options):
    u, v = np.arange(1201) * 0.05, np.linspace(-2, 2.5, 91)
    heights = 0.01 * np.sin(2 * np.pi * u / 6)[:, None] * (1 + 0.4 * v) + 0.004 * v**2
    heights[100:200, :5] = np.nan
    pycrg.write(path, heights, 0.05, v, 0.5 + u[1:] ** 2 / 6000, slope=0.03, banking=0.0005 * u, z0=400, **options)
    return path


@pytest.mark.parametrize("options", [{}, {"mods": {}, "x0": 5e5, "y0": 4e6, "u0": 100, "fmt": "LDFI"}])
def test_an_opencrg_road_has_the_heights_that_opencrg_gives_under_each_wheel(tmp_path, options):
    path = write_crg(tmp_path / "bend.crg", **options)
    result = simulate(CAR, 5.5, 0.01, inputs=road(str(path)), outputs=[*UNDER_WHEELS, "X", "Y", "r"], speed=10)
    x, y = result["WhlX"][30:], -result["WhlY"][30:]
    with pycrg.RoadSurface.open(path) as surface:
        heights = surface.xy_to_z_many(x, y) - surface.uv_to_z(surface.u_range()[0], 0)
        rise = (surface.xy_to_z_many(x, y - 0.05) - surface.xy_to_z_many(x, y + 0.05)) / 0.1
        offsets = surface.xy_to_uv_many(result["X"], -result["Y"])[1]
    assert result["RoadHeight"][30:] == pytest.approx(heights, abs=2e-4)
    assert result["RoadSlopeY"][30:] == pytest.approx(rise, abs=1e-3)
    assert (np.abs(offsets).max() < 0.05, result["r"][-1] < -0.1) == (True, True)


def test_a_damaged_opencrg_file_is_named(tmp_path):
    content = write_crg(tmp_path / "whole.crg").read_bytes()
    backwards = re.sub(rb"(reference_line_end_u *=) *\S+", rb"\1 -1", content)  # OpenCRG's library crashes on it.
    for damaged in (b"distance,height\n0,0\n", content[:-5000], backwards):
        (tmp_path / "road.crg").write_bytes(damaged)
        with pytest.raises(InputError, match=r"road\.crg"):
            opencrg(tmp_path / "road.crg")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: route(), "either distance"),
        (lambda: route(x=[0, 1], y=[0, 1], curvature=0.1), "either distance"),
        (lambda: route([0, 5, 3]), "must not go back, as it does at point 3"),
        (lambda: route([0, 100], curvature=50), "curvature is 1 / radius"),
        (lambda: route([0, 100], height=[0, 1, 2]), "height has 3 values"),
        (lambda: route([0, 9, 9, 20], height=[0, 0, 1, 1]), "must not jump"),
        (lambda: route([0, 100], bank=5), "give it in rad"),
        (lambda: route([0, 100], curvature=0.01, closed=True), "must end as it starts"),
        (lambda: route([0, 1e9]), "at most 200000 m"),
        (lambda: route(x=[0, 5, 5], y=[0, 0, 0]), "point 3 is the same"),
        (lambda: route(x=[0, 5, 2], y=[0, 0, 0]), "turns back"),
        (lambda: route([0, np.nan]), "must be finite"),
        (lambda: straight(grade=5), "5 % is a rise of 0.05"),
        (lambda: straight(friction=-1), "from 0 to 5"),
        (lambda: circle(50, surface=straight()), "no centre line of its own"),
        (lambda: circle(0), "radius = 0 m"),
        (lambda: simulate(CAR, inputs=[bump(), circle(50)], speed=5), "given twice; to lay one on another"),
        (lambda: simulate(CAR, inputs=bump()), "needs a positive speed"),
        (lambda: simulate("HalfCar", inputs=circle(50), speed=5), "which a road that bends needs"),
        (lambda: simulate("Bicycle", inputs=circle(50, bank=0.1)), "which a road that banks or climbs needs"),
        (lambda: simulate("Bicycle", inputs=circle(50, friction=0.5)), "which a road's friction needs"),
        (lambda: simulate("Bicycle", inputs=iso8608(), speed=5), "has no road height"),
    ],
)
def test_a_road_that_cannot_be_right_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()
