import numpy as np
import pytest
from driver import Instance
from files.writers import save_workbook
from pytest import approx
from scipy.spatial.transform import Rotation
from vehicle.lookup import degrees

import chassisfmu
from chassisfmu.errors import InputError
from chassisfmu.vehicle.derive.evaluators import evaluator_for

FILE = '{ file = "data.csv" }'
TRAVELS, STEERS = [-40, 0, 25, 80], [-20, 0, 10]


def camber(travel, steer):
    return -1 - 0.02 * travel - 1e-4 * travel**2 - 0.1 * steer


def toe(travel, steer):
    return 0.1 + 0.004 * travel - 0.002 * steer**2


def long_form(header, row):
    return header + "\n" + "".join(",".join(map(str, row(d, s))) + "\n" for d in TRAVELS for s in STEERS)


def grid(corner, angle):
    return [[corner, *STEERS], *([d, *(angle(d, s) for s in STEERS)] for d in TRAVELS)]


def assert_holds(car, angles):
    travel, steer = (values.ravel() for values in np.meshgrid(TRAVELS, STEERS))
    for channel, angle in angles.items():
        assert degrees(car, travel / 1e3, steer)[channel] == approx(angle(travel, steer), abs=1e-9)


def test_an_export_with_suffix_units_and_lopsided_travel_reaches_the_fmu(axle, tmp_path, kind):
    rows = [(-0.0141, 1.2, -0.5), (-2e-05, 0.002, -0.0007), (0.018, -1.7, 0.6), (0.036, -3.5, 1.3), (0.0601, -6.2, 2.1)]
    data = "travel_m,steer_m,camber_deg,toe_deg,track_mm,caster_deg\n"
    car = axle(data + "".join(f"{d},0,{c},{t},1580,0\n" for d, c, t in rows) + ",,,,,\n", kinematics=FILE)
    assert "are not used: 'track_mm'" in car.warnings[0]
    assert all("its data end at 14 mm of rebound" in warning for warning in car.warnings[1:])
    (path,) = chassisfmu.build(car.configurations["MappedSuspension"], kind=kind, out=tmp_path)
    with Instance(path) as fmu:
        assert fmu.start()["Info.Height[1]"] == 0
        for travel, camber, toe in rows:
            fmu.set({"VehP[3,1]": travel, "VehP[3,2]": travel})
            names = ["Info.Camber[1]", "Info.Camber[2]", "WhlSteer[1]", "WhlSteer[2]"]
            assert np.degrees(fmu.get(names)) == approx([camber, camber, toe, -toe], abs=1e-9)


@pytest.mark.parametrize(
    ("header", "row", "keys"),
    [
        ("travel [mm],steer [deg],camber [deg],toe [deg]", lambda d, s: (d, s, camber(d, s), toe(d, s)), ""),
        (
            "Wheel travel (mm),Steer angle (°),Camber left (°),Camber right (°),Toe left (°),Toe right (°)",
            lambda d, s: (d, s, camber(d, s), 9, toe(d, s), 9),
            "",
        ),
        ("z_mm,steer_deg,camber_deg,toe_out_deg", lambda d, s: (d, s, camber(d, s), -toe(d, s)), ""),
        ("z_mm,steer_deg,camber_deg,Toe (+in / -out) [deg]", lambda d, s: (d, s, camber(d, s), toe(d, s)), ""),
        ("z_mm,steer_deg,camber_deg,Toe (out negative) [deg]", lambda d, s: (d, s, camber(d, s), toe(d, s)), ""),
        (
            "Toe-out positive; steering left positive\nCamber: top inboard +ve\nz_mm,steer_deg,camber_deg,toe_deg",
            lambda d, s: (d, -s, -camber(d, s), -toe(d, s)),
            "",
        ),
        (
            "Left wheel. Camber goes negative in bump; toe in deg\nz_mm,steer_deg,camber_deg,toe_deg",
            lambda d, s: (d, s, camber(d, s), toe(d, s)),
            "",
        ),
        (
            "Wheel jounce [mm],steer_deg,camber_FL_deg,camber_FR_deg,Bump steer [deg]",
            lambda d, s: (d, s, camber(d, s), 9, toe(d, s)),
            ', columns.toe = "Bump steer"',
        ),
        (
            "z_mm,steer_deg,camber_right_deg,toe_right_deg",
            lambda d, s: (d, -s, camber(d, s), toe(d, s)),
            ", signs.steer = -1",
        ),
        (
            "bump_mm,steer_deg,camber_deg,toe_deg",
            lambda d, s: (d, -s, camber(d, s), toe(d, s) + s),
            ", toe_includes_steer = true, signs.steer = -1",
        ),
        (
            "wheel travel [mm],rack travel [mm],camber [deg],toe [deg]",
            lambda d, s: (d, 2 * s, camber(d, s), toe(d, s)),
            ', steer_per_rack_travel = "0.5 deg/mm"',
        ),
        (
            "jounce [mm],steering wheel angle [deg],camber [deg],toe [deg]",
            lambda d, s: (d, 16 * s, camber(d, s), toe(d, s)),
            ", steering_ratio = 16",
        ),
    ],
)
def test_a_row_for_each_travel_and_steer(axle, header, row, keys):
    car = axle(long_form(header, row), kinematics=f'{{ file = "data.csv"{keys} }}')
    assert_holds(car, {0: camber, 2: toe})


def test_a_workbook_with_a_grid_on_each_sheet(axle, tmp_path):
    sheets = {
        "Camber (deg)": grid("travel [mm] \\ steer [deg]", camber),
        "Toe": [["Toe in deg"], [], *zip(*grid("steer_deg/travel_mm", toe), strict=True)],
    }
    save_workbook(tmp_path / "kc.xlsx", sheets)
    assert_holds(axle(kinematics='{ file = "kc.xlsx" }'), {0: camber, 2: toe})


def test_each_angle_in_its_own_way(axle):
    data = "".join(";".join(map(str, row)).replace(".", ",") + "\n" for row in grid("travel [mm]\\steer [deg]", camber))
    points = [[d, s, toe(d, s)] for d in TRAVELS for s in STEERS]
    car = axle(
        data,
        **{
            "kinematics.camber": '{ file = "data.csv", units.angle = "deg" }',
            "kinematics.caster": '{ static = "4 deg", rate = "0.01 deg/mm" }',
            "kinematics.toe": f'{{ points = {points}, units = {{ travel = "mm", steer = "deg", angle = "deg" }} }}',
        },
    )
    assert_holds(car, {0: camber, 1: lambda travel, _: 4 + 0.01 * travel, 2: toe})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (long_form("travel_mm,steer_deg,toe_deg", lambda d, s: (d, s, toe(d, s) + s)), "toe_includes_steer = true"),
        (long_form("travel_mm,steer_mm,toe_deg", lambda d, s: (d, s, toe(d, s))), "steer_per_rack_travel = "),
        (long_form("travel_mm,steer_deg,toe_deg", lambda d, s: (d, s + d / 100, toe(d, s))), "a sweep of travel"),
        (long_form("travel_mm,steer_deg,toe_right_deg", lambda d, s: (d, s, toe(d, s))), "mirror it add signs.steer"),
        (long_form("travel_mm,SWA_deg,toe_deg", lambda d, s: (d, s, toe(d, s))), "steering_ratio = "),
        ("travel_mm,Toe in/out [deg]\n0,1\n10,2\n", "add signs.toe = 1 if toe-in"),
        ("travel_mm,Negative camber [deg]\n0,1\n10,2\n", "add signs.camber = 1"),
        ("travel_mm,Total toe [deg]\n0,1\n10,2\n", "one wheel's"),
        ("Damper travel [mm],toe_deg\n0,1\n10,2\n", "the wheel's travel"),
        ("travel_mm,camber\n0,1\n10,2\n", 'add units.camber = "deg"'),
        ("travel_mm,camber_rad\n0,0.5\n10,2\n", "row 3.*out of all range"),
        ("Camber in deg\ntravel_mm\\steer_deg,-9,n/a,9\n0,1,2,3\n10,2,3,4\n", "first row must hold plain numbers"),
        ("track_mm,camber_deg\n0,1\n10,2\n", "add columns.travel"),
        ("travel_mm,gamma_deg\n0,1\n10,2\n", "no column or sheet is named like camber"),
    ],
)
def test_what_is_unclear_gets_the_line_to_add(axle, data, message):
    with pytest.raises(InputError, match=message):
        axle(data, kinematics=FILE)


def test_a_spike_is_reported(axle):
    data = "travel_mm,camber_deg\n-40,0.8\n-20,0.4\n0,0\n20,-4\n40,-0.8\n60,-1.2\n"
    assert "row 5: a camber of -4 deg" in axle(data, kinematics=FILE).warnings[0]


def test_degrees_without_their_unit_are_reported(axle):
    car = axle(kinematics="{ camber = -0.5, toe = 0.15 }", sprung_load=8000, tire="{ cornering_stiffness = 1100 }")
    for value, warning in zip(("camber of -28.6 deg", "toe of 8.59 deg", "19.2 N/deg"), car.warnings, strict=True):
        assert value in warning


@pytest.mark.parametrize(("sheet", "note"), [("Toe-out (deg)", "Rig 2"), ("Toe (deg)", "Toe-in negative")])
def test_a_grid_of_toe_out(axle, tmp_path, sheet, note):
    save_workbook(tmp_path / "kc.xlsx", {sheet: [[note], *grid("travel_mm/steer_deg", lambda d, s: -toe(d, s))]})
    assert_holds(axle(kinematics='{ file = "kc.xlsx" }'), {2: toe})


@pytest.mark.parametrize("caster", [0, 10, -4, 20])
def test_steering_about_the_caster_s_axis_leans_the_wheel(axle, caster):
    suspension = axle(kinematics=f'{{ caster = "{caster} deg", camber = "-1 deg" }}').suspension
    axis = np.array([np.sin(np.radians(caster)), 0, np.cos(np.radians(caster))])  # down, and so forward
    x, y, z = Rotation.from_rotvec(np.outer(np.linspace(-0.7, 0.7, 9), axis)).apply([0, 1, 0]).T
    steer, top_to_the_right = np.arctan2(-x, y), np.arcsin(z)
    found = evaluator_for(suspension).results(suspension, StrgAng=[steer, steer])["Info.Camber"]
    assert found == pytest.approx(np.radians(-1) + np.outer([-1, 1], top_to_the_right), abs=3e-4)


def test_a_camber_over_steering_has_the_caster_s_lean_in_it(axle):
    camber = "{ points = [[-0.1, -0.5, 0.02], [0.1, -0.5, 0.02], [-0.1, 0.5, -0.02], [0.1, 0.5, -0.02]] }"
    suspension = axle(kinematics=f'{{ caster = "10 deg", camber = {camber} }}').suspension
    found = evaluator_for(suspension).results(suspension, StrgAng=0.25)["Info.Camber"]
    assert found == pytest.approx([-0.01, 0.01])
