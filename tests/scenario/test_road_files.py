"""Centre lines from tables, and the ends and edges of OpenCRG roads."""

import re

import numpy as np
import pycrg
import pytest

from chassisfmu import centre_line, opencrg, profile, route, simulate
from chassisfmu.errors import InputError
from chassisfmu.scenario.excitations import road

ANGLES = np.linspace(0, 1, 21)
ARC = 50 * np.sin(ANGLES), 50 * (1 - np.cos(ANGLES))  # towards a positive y
ACROSS = np.linspace(-1.9, 1.9, 39)


def write_table(folder, header, *columns):
    np.savetxt(folder / "path.csv", np.transpose(np.broadcast_arrays(*columns)), delimiter=",", header=header)
    return str(folder / "path.csv")


def curvature(made):
    return made.line.at(25, made.line.curvature)


@pytest.mark.parametrize(("header", "more"), [("x_m,y_m", ()), ("x_m,y_m,w_tr_right_m,w_tr_left_m", (4 + ANGLES, 5))])
def test_x_and_y_are_a_centre_line_once_the_side_is_stated(tmp_path, header, more):
    path = write_table(tmp_path, header, *ARC, *more)
    for read in (road, profile):
        with pytest.raises(InputError, match="centre line") as refusal:
            read(path)
    made = road(re.search(r'"(centre_line.*?)"', str(refusal.value))[1])
    assert (curvature(made), made.length) == pytest.approx((-1 / 50, 50), rel=1e-3)
    assert not made.heights(np.arange(50)).any()
    assert curvature(centre_line(path, "right")) == pytest.approx(1 / 50, rel=1e-3)


@pytest.mark.parametrize("header", ["y positive left\nx [m],y [m],z [m]", "East [m],North [m],Altitude [m]"])
def test_a_file_may_say_the_side_and_have_heights(tmp_path, header):
    made = road(write_table(tmp_path, header, *ARC, 400 + 2 * ANGLES))
    assert (curvature(made), made.heights(50)[0]) == pytest.approx((-1 / 50, 2), rel=1e-3)


def test_with_y_to_the_right_z_may_count_down(tmp_path):
    path = write_table(tmp_path, "x [m],y [m],z [m]", *ARC, 2 * ANGLES)
    with pytest.raises(InputError, match="z=up"):
        centre_line(path, "right")
    assert centre_line(path, "right", z="down").heights(50)[0] == pytest.approx(-2, rel=1e-3)


def test_a_width_is_no_height_and_a_scan_along_x_stays_a_profile(tmp_path):
    with pytest.raises(InputError, match="unclear which columns"):
        road(write_table(tmp_path, "s [m],width left [m],width right [m]", 50 * ANGLES, 4 + ANGLES, 5))
    made = road(write_table(tmp_path, "x [m],y [m],z [mm]", [0, 1, 2], 0.7, [0, 10, 0]))
    assert (made.line, made.left) == (None, pytest.approx([0, 0.01, 0]))


def test_a_measured_hill_goes_on_at_its_grade(tmp_path):
    distance = np.linspace(0, 60, 241)
    made = profile(write_table(tmp_path, "s [m],height [m]", distance, 0.08 * distance), keep_grade=True)
    assert made.heights([-3, 63])[0] == pytest.approx([-0.24, 5.04])
    assert np.abs(simulate("FullVehicle", step=0.01, inputs=made, outputs=["az"], speed=15)["az"]).max() < 0.1


@pytest.mark.parametrize("in_grid", [False, True])
def test_an_opencrg_hill_goes_on_at_its_grade(tmp_path, in_grid):
    heights = 0.08 * in_grid * np.arange(601)[:, None] / 10 + 0 * ACROSS
    pycrg.write(tmp_path / "hill.crg", heights, 0.1, ACROSS, slope=None if in_grid else 0.08)
    ours, expected = (
        simulate("FullVehicle", step=0.01, inputs=made, outputs=["az", "Z"], speed=15)
        for made in (opencrg(tmp_path / "hill.crg"), route([0, 60], height=[0, 4.8]))
    )
    assert np.abs(ours["az"]).max() < 0.1
    assert ours["Z"] == pytest.approx(expected["Z"], abs=1e-4)


@pytest.mark.parametrize(
    ("missing", "options"), [(0, {}), (0, {"refline_continuation": 1}), (5, {"refline_continuation": 1})]
)
def test_a_closed_opencrg_road_is_driven_round(tmp_path, missing, options, recwarn):
    angles = np.linspace(0, 2 * np.pi, 1001)[: 1001 - missing]
    heights = 0.01 * np.sin(10 * angles)[:, None] + 0 * ACROSS
    middles, spacing = angles[1:] - angles[1] / 2, 30 * angles[1]
    pycrg.write(tmp_path / "ring.crg", heights, spacing, ACROSS, middles, slope=0.02 * np.sin(middles), opts=options)
    made = opencrg(tmp_path / "ring.crg")
    result = simulate("FullVehicle", 45, 0.05, inputs=made, outputs=["WhlX", "WhlY", "RoadHeight", "psi"], speed=10)
    where = np.arctan2(result["WhlX"], 30 + result["WhlY"]) + angles[1] / 2
    assert result["RoadHeight"] == pytest.approx(0.01 * np.sin(10 * where) + 0.6 * (1 - np.cos(where)), abs=3e-3)
    assert result["psi"][-1] == pytest.approx(-450 / 30, rel=0.01)
    assert any("a straight of 0.942 m joins" in str(warning.message) for warning in recwarn) == bool(missing)


@pytest.mark.parametrize("mode", [pycrg.BORDER_MODE_REPEAT, pycrg.BORDER_MODE_REFLECT])
def test_an_opencrg_road_repeats_as_opencrg_has_it(tmp_path, mode):
    u = np.linspace(0, 20, 201)
    heights = (0.001 * u * np.sin(np.pi * u / 20) ** 2)[:, None] * (1 + 0.2 * ACROSS)
    pycrg.write(tmp_path / "tile.crg", heights, 0.1, ACROSS, opts={"border_mode_u": mode})
    made = opencrg(tmp_path / "tile.crg")
    result = simulate("FullVehicle", 7, 0.02, inputs=made, outputs=["WhlX", "WhlY", "RoadHeight"], speed=10)
    with pycrg.RoadSurface.open(tmp_path / "tile.crg") as surface:
        expected = surface.uv_to_z_many(result["WhlX"][10:], -result["WhlY"][10:])
    assert result["RoadHeight"][10:] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("options", [{"border_mode_v": 1, "border_mode_u": 1}, {"border_offset_v": 0.2}])
def test_an_opencrg_roads_edges_keep_their_heights(tmp_path, options):
    across = np.linspace(-1.9, 1.9, 20)
    pycrg.write(tmp_path / "road.crg", np.tile(0.01 * across, (101, 1)), 0.1, across, opts=options)
    offsets, heights = opencrg(tmp_path / "road.crg").width
    assert heights == pytest.approx(np.tile(-0.01 * offsets, (101, 1)), abs=1e-6)


def test_beside_a_narrow_opencrg_road_lies_what_its_file_says(tmp_path):
    heights = np.tile(0.001 * np.arange(11)[:, None], 3)
    pycrg.write(tmp_path / "strip.crg", heights, 1, [-0.2, 0, 0.2], opts={"border_mode_v": 1})
    made = opencrg(tmp_path / "strip.crg")
    assert (made.heights(10), made.width.heights.max()) == (pytest.approx([0, 0]), pytest.approx(0.01))
