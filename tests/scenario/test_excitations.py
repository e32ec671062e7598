import numpy as np
import pytest
from scipy import signal

from chassisfmu import read_result, simulate
from chassisfmu.cli import main
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.scenario.excitations import Log, bump, circle, iso8608, profile, road, sine, step


def spectra(made):
    options = {"fs": 1 / made.distance[1], "nperseg": 8192}
    frequency, left = signal.welch(made.left, **options)
    return frequency, left, signal.welch(made.right, **options)[1], signal.csd(made.left, made.right, **options)[1]


@pytest.mark.parametrize(("number", "road_class"), list(enumerate("ABCDEFGH")))
def test_a_roads_spectrum_returns_its_class(number, road_class):
    frequency, left, right, _ = spectra(iso8608(road_class, seed=number, length=10_000))
    band = (frequency > 0.05) & (frequency < 2.5)
    for density in (left, right):
        slope, at_reference = np.polyfit(np.log(frequency[band] / 0.1), np.log(density[band]), 1)
        assert slope == pytest.approx(-2, abs=0.03)
        assert np.exp(at_reference) == pytest.approx(16e-6 * 4**number, rel=0.06)


def test_the_tracks_share_long_waves_and_not_short_ones():
    frequency, left, right, cross = spectra(iso8608(length=40_000, track=1.5))
    for centre in (0.03, 0.1, 0.3, 1.0):
        near = np.abs(frequency - centre) < 0.011
        correlation = np.mean(cross.real[near] / np.sqrt(left * right)[near])
        assert correlation == pytest.approx(np.exp(-4 * 1.5 * centre), abs=0.06)


def test_a_seed_names_one_road():
    assert np.array_equal(iso8608("c", seed=3).right, road("iso8608(C, seed=3)").right)
    assert not np.allclose(iso8608("C", seed=3).left, iso8608("C", seed=4).left)


def test_the_rear_wheels_follow_by_the_wheelbase_of_this_very_run():
    result = simulate("FullVehicle", 1, 0.01, {"lf": 1.4, "lr": 1.6}, iso8608(), ["RoadHeight"], speed=10)
    heights = result["RoadHeight"][1:]
    assert heights[30:, 2:] == pytest.approx(heights[:-30, :2], abs=1e-4)
    assert not np.allclose(heights[:, 0], heights[:, 1])


@pytest.mark.parametrize(("model", "height", "up"), [("HalfCar", "z", 1), ("FullVehicle", "Z", -1)])
def test_a_long_bump_lifts_the_body(model, height, up):
    result = simulate(model, 10, inputs=bump(0.05, 80, at=10), speed=10)
    lift = up * (result[height] - result[height][0])
    assert (lift.max(), result.time[lift.argmax()]) == pytest.approx((0.05, 5), rel=0.04)


def test_a_bump_on_the_left_rolls_the_body_to_the_right():
    assert simulate("FullVehicle", 5, inputs=road("bump(5 cm, 80 m, 10, left)"), speed=10)["roll"][-1] > 0.02


def test_step_and_sine():
    assert step(2, at=1, rise=0.5, offset=1)([0, 1, 1.25, 9]).tolist() == [1, 1, 2, 3]
    assert step(1, at=0.9)(0.3 * 3) == 1  # which is 0.8999999999999999
    assert sine(2, 0.5, at=1, cycles=1)([0, 1.5, 2.5, 3.5]) == pytest.approx([0, 2, -2, 0])


DISTANCE = np.arange(0, 50.1, 0.25)
WAVES = 0.01 * np.cos(2 * np.pi * DISTANCE / 5)


def rows(separator, *columns):
    return "".join(separator.join(f"{value:.6f}" for value in row) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (rows(" ", 478 + DISTANCE, 583 + 0.03 * DISTANCE + WAVES), {"unit": "m"}),
        (rows(" ", DISTANCE, 1e3 * WAVES), {"unit": "mm", "distance_unit": "m"}),
        ("Survey 7\n\nSTATION (m);Elevation (mm)\n" + rows(";", DISTANCE, 1e3 * WAVES).replace(".", ","), {}),
        ("x_m,right_m,left_m\n" + rows(",", DISTANCE[::-1], WAVES[::-1], WAVES[::-1]), {}),
        ("a [m],b [m],c [m]\n" + rows(",", WAVES, 0 * WAVES, DISTANCE), {"distance": "c", "left": 1}),
    ],
    ids=["surveyed", "two units", "spreadsheet", "reversed", "named"],
)
def test_a_measured_profile_however_it_was_saved(tmp_path, text, options):
    (tmp_path / "road.txt").write_text(text)
    made = profile(tmp_path / "road.txt", **options)
    assert made.heights(DISTANCE) == pytest.approx(np.array([WAVES - 0.01] * 2), abs=2e-6)
    assert simulate("HalfCar", inputs=made, speed=20).time[-1] == 2.5
    with pytest.raises(SimulationError, match=r"road ends after 2\.5 s"):
        simulate("HalfCar", 3, inputs=made, speed=20)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0\n1 0.1\n", "has no unit; state .* like profile"),
        ("x [m],z [m]\n0,0\n2,0\n1,0\n3,0\n", r"row 4, .* out of order"),
        ("x [m],z [m]\n0,0\n0.1,12\n0.2,-7\n", "check its columns and their units"),
        ("x [m],z1 [m],z2 [m]\n0,0,0\n1,0,0\n", "unclear which columns"),
        ("x [m],left [m],right [m]\n0,0,\n1,0,\n", "holds no numbers"),
    ],
)
def test_a_doubtful_profile_is_refused(tmp_path, text, message):
    (tmp_path / "road.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        profile(tmp_path / "road.csv")


def test_a_repeated_distance_is_merged(tmp_path):
    (tmp_path / "road.csv").write_text("Distance [m],Elevation [m]\n0,10.00\n1,10.00\n1,10.02\n2,10.00\n3,10.02\n")
    made = profile(tmp_path / "road.csv", keep_grade=True)
    assert made.distance.tolist() == [0, 1, 2, 3]
    assert made.left == pytest.approx([0, 0.01, 0, 0.02])


def test_the_road_command_writes_what_profile_reads(tmp_path):
    assert main(["road", "iso8608(C, seed=1, length=100 m)", "--out", str(tmp_path / "c.csv")]) == 0
    made, again = iso8608("C", 1, 100), profile(tmp_path / "c.csv", keep_grade=True)
    assert again.right - again.left[0] == pytest.approx(made.right - made.left[0])


LOG = "Run 12;;\r\nDriver;x;\r\n\r\nTime;DELTA;Vx\r\ns;deg;km/h\r\n100;0;72\r\n100,3;1,5;\r\n101;1,5;108\r\n"


def test_a_log_drives_the_inputs_that_its_columns_are_named_after(tmp_path):
    (tmp_path / "log.csv").write_text(LOG, newline="")
    result = simulate("Bicycle", step=0.1, inputs=tmp_path / "log.csv", outputs=["delta", "vx"], hold=True)
    assert result.time[[0, -1]].tolist() == [100, 101]
    assert np.degrees(result["delta"][1:6]) == pytest.approx([0, 0.5, 1, 1.5, 1.5])
    assert result["vx"][1:] == pytest.approx(np.arange(20, 30))
    with pytest.raises(InputError, match="the log runs from 100 to 101 s"):
        simulate("Bicycle", 5, inputs=tmp_path / "log.csv")


def test_a_logs_units_and_names_are_never_guessed(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("t,wheel,vx\n0,30,10\n1,30,10\n")
    with pytest.raises(InputError, match=r"has no unit.*--log-units SI"):
        simulate("Bicycle", inputs=path)
    with pytest.warns(UserWarning, match="drives vx; no input is named wheel"):
        simulate("Bicycle", inputs=Log(path, "SI"))
    with pytest.raises(InputError, match="no column is named after an input of HalfCar"):
        simulate("HalfCar", inputs=Log(path, "SI"))

    options = ["--log-units", "t=s", "--log-units", "wheel=deg", "--log-column", "delta=wheel*-0.1"]
    command = ["simulate", "Bicycle", "--log", str(path), *options, "--output", "delta", "--out"]
    assert main([*command, str(tmp_path / "run.csv")]) == 0
    assert np.degrees(read_result(tmp_path / "run.csv")["delta"]) == pytest.approx(-3)
    assert main([*command, str(path)]) == 1
    assert path.read_text().startswith("t,wheel")


@pytest.mark.parametrize("header", ["z positive down\nx [m],z [mm]", "d [m],Depth [mm]", "x [m],z (+ = down) [mm]"])
def test_a_road_that_counts_down_is_turned_up(tmp_path, header):
    (tmp_path / "road.csv").write_text(f"{header}\n0,0\n1,20\n2,0\n")
    assert profile(tmp_path / "road.csv").left == pytest.approx([0, -0.02, 0])


def test_a_log_without_a_time_says_how_to_name_it(tmp_path):
    (tmp_path / "log.csv").write_text("Clock [s],delta [deg]\n0,0\n1,1\n")
    with pytest.raises(InputError, match="--log-time"):
        Log(tmp_path / "log.csv")
    assert Log(tmp_path / "log.csv", time=1).times.tolist() == [0, 1]


def test_a_car_starts_on_any_rough_road():
    for seed in range(10):
        road = iso8608("E", seed, length=200)
        start = simulate("FullVehicle", 0, inputs=road, outputs=["TireFz", "Mb", "WhlMass", "g"], speed=20)
        assert start["TireFz"].sum() == pytest.approx((start["Mb"] + 2 * start["WhlMass"].sum()) * start["g"], rel=0.03)


def test_what_is_no_road_is_named():
    with pytest.raises(InputError, match="3 is no road"):
        road(3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: step("2 deg"),
        lambda: sine(1, "1 Hz"),
        lambda: bump("50 mm"),
        lambda: iso8608(length="200 m"),
        lambda: circle("40 m"),
    ],
)
def test_a_text_among_the_arguments_is_shown_how_to_write(call):
    with pytest.raises(InputError, match=r'give it all as a text: "\w+\(\w+=\d+ \w+, '):
        call()


def test_a_roads_text_is_an_input():
    by_text, by_call = (simulate("HalfCar", 1, speed=10, inputs=given) for given in ("bump(40 mm)", bump(0.04)))
    assert by_text["z"].any()
    assert np.array_equal(by_text["z"], by_call["z"])
