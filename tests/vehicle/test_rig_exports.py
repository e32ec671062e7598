"""Files as rigs and dynos export them. Where one is refused, its advice is followed to the right number."""

import numpy as np
import pytest
import scipy.io
from files.writers import save_workbook
from pytest import approx
from vehicle.lookup import degrees, force

from chassisfmu.errors import InputError

FILE = '{ file = "data.csv" }'
CORNER = "Travel [mm]\\ Rack [mm]"
FRONT_AND_REAR = {
    "K_CAM_f": [(CORNER, -20, 0, 20), (-30, 0, -1, -1.5), (30, -2, -3, -3.5)],
    "K_CAM_r": [("Travel [mm]", "Camber [deg]"), (-30, 0.5), (30, -1.5)],
}


def lines(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns, strict=True))


def test_a_workbook_with_front_and_rear_asks_which(axle, tmp_path):
    save_workbook(tmp_path / "kc.xlsx", FRONT_AND_REAR)
    front = 'camber = { file = "kc.xlsx", sheet = "K_CAM_f"'
    for entry, advice in {
        'file = "kc.xlsx"': r"\(K_CAM_f, K_CAM_r\); say which",
        'file = "kc.xlsx", sheet = "K_CAM_f"': front,
        front + " }": 'add units.angle = "deg"',
        front + ', units.angle = "deg" }': "to kinematics, like steer_per_rack_travel",
    }.items():
        with pytest.raises(InputError, match=advice):
            axle(kinematics=f"{{ {entry} }}")
    car = axle(kinematics=f'{{ {front}, units.angle = "deg" }}, steer_per_rack_travel = "0.4 deg/mm" }}')
    assert degrees(car, 0.0)[0] == approx(-2)
    assert degrees(axle(kinematics='{ file = "kc.xlsx", sheet = "K_CAM_r" }'), [0.0])[0] == approx(-0.5)


def test_the_question_lists_every_sheet(axle, tmp_path):
    more = {"K_TOE_f": FRONT_AND_REAR["K_CAM_f"], "R_CAM_f": [("Roll [deg]", "Camber [deg]"), (-2, 0.9), (2, -0.9)]}
    save_workbook(tmp_path / "kc.xlsx", FRONT_AND_REAR | more)
    with pytest.raises(InputError, match=r"\(K_CAM_f, K_CAM_r, K_TOE_f, R_CAM_f\)"):
        axle(kinematics='{ file = "kc.xlsx" }')


def test_a_sheet_without_angles_raises_no_question_and_the_choice_is_listed(axle, tmp_path):
    spring = [("Travel [mm]", "Force [N]"), (-30, 0), (30, 900)]
    save_workbook(tmp_path / "kc.xlsx", {"Spring": spring, "Bounce": FRONT_AND_REAR["K_CAM_r"]})
    assert "axle.1.kinematics: camber from sheet 'Bounce'" in axle(kinematics='{ file = "kc.xlsx" }').assumptions


@pytest.mark.parametrize(
    ("header", "entry", "message"),
    [
        ("travel [mm],Camber front [deg],Camber RL [deg]", FILE, "the camber could be"),
        ("travel [mm],Toe angle [deg],x", f"{{ camber = {FILE} }}", "no column is named like angle"),
    ],
)
def test_another_column_is_never_taken_for_the_camber(axle, header, entry, message):
    with pytest.raises(InputError, match=message):
        axle(header + "\n-50,1,2\n50,0,1\n", kinematics=entry)


@pytest.mark.parametrize("rebound", ['{ file = "rebound.csv" }', "{ points = [[-0.1, -250]] }", '"2.5 N s/mm"'])
def test_bump_and_rebound_in_a_file_each(axle, tmp_path, rebound):
    (tmp_path / "rebound.csv").write_text("speed [mm/s],force [N]\n0,0\n100,-250\n300,-600\n")
    car = axle("speed [mm/s],force [N]\n0,0\n100,150\n300,350\n", damper=f"{{ bump = {FILE}, rebound = {rebound} }}")
    assert force(car, speed=[-0.1, 0, 0.1, 0.2]) == approx([-250, 0, 150, 250])


def test_a_time_history_needs_a_speed_and_never_offers_volts(axle):
    time = np.arange(24) / 24
    travel, speed = 20 * np.sin(2 * np.pi * time), 40 * np.pi * np.cos(2 * np.pi * time)
    header, columns = "Time (s),Force (V),Force (N),Displacement (mm)", (time, speed / 100, 2 * speed, travel)
    with pytest.raises(InputError, match="a time history with no speed") as caught:
        axle(lines(header, *columns), damper=FILE)
    assert len(caught.value.problems) == 1
    with pytest.raises(InputError, match="its unit is not that of a speed") as caught:
        axle(lines(header, *columns), damper='{ file = "data.csv", columns.speed = "Displacement" }')
    assert "units.speed" not in str(caught.value)
    assert force(axle(lines(header + ",Speed (mm/s)", *columns, speed), damper=FILE), speed=0.1) == approx(200)


def test_the_advised_gas_force_is_the_whole(axle):
    data = "speed [mm/s],force [N]\n-200,-300\n-20,60\n0,100\n20,140\n200,500\n"
    with pytest.raises(InputError, match='gas_force = "100 N"'):
        axle(data, damper='{ file = "data.csv", gas_force = "70 N" }')
    assert force(axle(data, damper='{ file = "data.csv", gas_force = "100 N" }'), speed=0.1) == approx(200)


@pytest.mark.parametrize(("cycles", "samples", "noise"), [(1, 24, 0), (3, 3001, 1e-4)])
def test_a_dynos_loop_gives_its_mean_line(axle, cycles, samples, noise):
    phase = 0.08 + 2 * np.pi * cycles * np.arange(samples) / samples
    speed = 0.1 * np.cos(phase)
    measured = speed + np.random.default_rng(1).normal(0, noise, samples)
    data = lines("Velocity (m/s),Force (N)", measured, 50 + 2000 * speed + 40 * np.sin(phase))
    with pytest.raises(InputError, match=r'gas_force = "(50|49\.\d+|50\.\d+) N"'):
        axle(data, damper=FILE)
    car = axle(data, damper='{ file = "data.csv", gas_force = "50 N" }')
    assert force(car, speed=[-0.09, -0.03, 0.05, 0.09]) == approx([-180, -60, 100, 180], abs=1)
    assert "hysteresis loop" in car.assumptions[0]


def test_the_loops_of_a_bounce_test_give_their_mean_lines(axle):
    travel = np.r_[np.linspace(0, 60, 14), np.linspace(57, -60, 24), np.linspace(-56, -1, 12)]
    friction = np.sign(np.diff(travel, prepend=-1))
    data = lines("travel [mm],force [N],toe [deg]", travel, 30 * travel + 90 * friction, (travel + 5 * friction) / 100)
    car = axle(data, spring=FILE, kinematics=FILE)
    at = np.linspace(-0.05, 0.05, 21)
    assert force(car, at) == approx(30e3 * at, abs=1e-6)
    assert degrees(car, at)[2] == approx(10 * at, abs=1e-9)


def test_files_as_excel_saves_them_on_western_and_chinese_windows(axle):
    western = "Travel [mm];Camber [°];Toe [°]\n-50;0,4;0,2\n0;-0,5;0,1\n50;-1,5;0,0\n"
    assert degrees(axle(western.encode("cp1252"), kinematics=FILE), [0.0])[0] == approx(-0.5)
    chinese = "速度(m/s),压缩阻尼力(N),复原阻尼力(N)\n0.05,120,200\n0.3,450,900\n1.0,1000,2000\n"
    assert force(axle(chinese.encode("gbk"), damper=FILE), speed=[0.3, -0.3]) == approx([450, -900])


def test_an_encoding_can_be_stated(axle):
    data = "Ход [mm],Сила [N]\n-50,-1500\n50,1500\n".encode("cp866")
    car = axle(data, spring='{ file = "data.csv", encoding = "cp866", columns = { travel = "Ход", force = "Сила" } }')
    assert force(car, [0.01]) == approx(300)


def test_an_adams_property_file(axle, tmp_path):
    head = "[MDI_HEADER]\n FILE_TYPE = 'spr'\n[UNITS]\n LENGTH = 'mm'\n FORCE = 'newton'\n"
    (tmp_path / "coil.spr").write_text(head + "[CURVE]\n{ disp force}\n-50.0 -1500.0\n0.0 0.0\n50.0 1500.0\n")
    assert force(axle(spring='{ file = "coil.spr" }'), [0.001]) == approx(30)


def test_a_format_that_is_not_read_is_named(axle, tmp_path):
    (tmp_path / "curve.json").write_text('{\n  "Curve": [\n    [ 0, 0 ],\n    [ 0.05, 1500 ]\n  ]\n}\n')
    cells = np.empty((1, 2), object)
    cells[0] = [np.zeros((3, 2)), np.ones((4, 2))]
    scipy.io.savemat(tmp_path / "cells.mat", {"bump": cells})
    with pytest.raises(InputError, match=r"is JSON(.|\n)*'bump' is a cell array"):
        axle(spring='{ file = "curve.json" }', damper='{ file = "cells.mat" }')


def test_several_settings_in_one_table_are_not_averaged(axle):
    speed, clicks = np.tile([-1, -0.5, 0, 0.5, 1], 2), np.repeat([1, 2], 5)
    with pytest.raises(InputError, match="several tests, axles or settings; keep the rows of one"):
        axle(lines("clicks,speed [m/s],force [N]", clicks, speed, 1000 * clicks * speed), damper=FILE)


ON_THE_RIG = """
[body]
mass = 1200
cg_position = 1.25
[[axle]]
position = 0
unsprung_mass = 40
spring = { file = "rig.csv" }
damper = 2000
[[axle]]
position = 2.5
unsprung_mass = 40
spring = 30000
damper = 2000
"""


@pytest.mark.parametrize(
    ("title", "kilograms", "on_the_spring"),
    [("Wheel load", 340, 300), ("Fz", 345, 305), ("Wheel load", 300, 300), ("Spring force", 340, 340)],
)
def test_a_rigs_load_includes_the_wheels_own_weight(vehicle, title, kilograms, on_the_spring):
    loads = 9.81 * kilograms + np.array([-2400, 0, 2400])
    car = vehicle(ON_THE_RIG, {"rig.csv": lines(f"Travel [mm],{title} [N]", [-80, 0, 80], loads)})
    assert car.description.axles[0].spring.curve(0.0) == approx(9.81 * on_the_spring)
    assert any("wheel's own weight" in text for text in car.assumptions) == (on_the_spring != kilograms)
    assert any('preload = "2943 N"' in text for text in car.warnings) == (on_the_spring == 340)


@pytest.mark.parametrize(
    "names", [("Front", "Rear"), ("Axle 1", "Axle 2"), ("Camber_f", "Toe_r"), ("Setup A", "Setup B")]
)
def test_sheets_that_may_be_of_two_axles_are_not_mixed(axle, tmp_path, names):
    tables = [[("Travel [mm]", f"{angle} [deg]"), (-30, 0.1), (30, 0.3)] for angle in ("Camber", "Toe")]
    save_workbook(tmp_path / "kc.xlsx", dict(zip(names, tables, strict=True)))
    with pytest.raises(InputError, match="say which is this axle's"):
        axle(kinematics='{ file = "kc.xlsx" }')
    assert degrees(axle(kinematics=f'{{ file = "kc.xlsx", sheet = "{names[0]}" }}'), [0.0])[0] == approx(0.2)


def test_columns_of_two_axles_are_not_mixed(axle):
    data = "travel [mm],Camber front [deg],Toe rear [deg]\n-50,1,2\n50,0,1\n"
    with pytest.raises(InputError, match="are of different axles"):
        axle(data, kinematics=FILE)
    assert degrees(axle(data, kinematics=f"{{ camber = {FILE} }}"), [0.0])[0] == approx(0.5)


@pytest.mark.parametrize("unit", ["min", "'", "arcmin", "Minutes"])
def test_an_angle_in_minutes_of_arc(axle, unit):
    car = axle(f"Travel  Camber\n[mm]  [{unit}]\n-60 -2\n0 -6\n60 -9\n", kinematics=FILE)
    assert degrees(car, [0.0])[0] == approx(-0.1)


def test_positions_count_along_the_axes_that_they_show(axle):
    def slopes(y, signs=""):
        """The patch moves forward by 0.06 and outboard by 0.1 of the travel, if x counts forward."""
        travel = np.linspace(-60, 60, 5)
        columns = travel, 1200 + 0.06 * travel, y + np.sign(y) * 0.1 * travel
        car = axle(
            lines("travel [mm],patch X [mm],patch Y [mm]", *columns), wheel_path=f'{{ file = "data.csv"{signs} }}'
        )
        return [car.description.axles[0].path.coefficients[name][0] for name in ("patch_dx", "patch_dy")]

    assert slopes(775) == approx([0.06, -0.1])
    with pytest.raises(InputError, match=r"which way x counts; add signs\.patch_dx = 1"):
        slopes(-775)
    assert slopes(-775, ", signs.patch_dx = -1") == approx([-0.06, -0.1])
    assert slopes(775, ", signs.patch_dy = -1") == approx([0.06, -0.1])
    assert slopes(775, ", signs = { patch_dx = 1, patch_dy = 1 }") == approx([0.06, 0.1])
