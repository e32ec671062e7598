import datetime

import numpy as np
import pandas as pd
import pytest

from chassisfmu import figures, read_result, simulate, sweep
from chassisfmu.cli import main
from chassisfmu.errors import ChassisError, InputError
from chassisfmu.scenario.excitations import (
    Log,
    bump,
    centre_line,
    circle,
    iso8608,
    opencrg,
    profile,
    route,
    sine,
    step,
    straight,
)

SECONDS = np.array([0, 1.5, 3])
SPEEDS = [10.0, 20.0, 30.0]


@pytest.mark.parametrize("resolution", ["ms", "us", "ns"])
def test_a_timedelta_counts_in_seconds(resolution):
    time = pd.to_timedelta(SECONDS, unit="s").as_unit(resolution)
    for inputs in (
        pd.DataFrame({"time": time, "vx": SPEEDS}),
        pd.DataFrame({"vx": SPEEDS}, index=time),
        {"vx": pd.Series(SPEEDS, index=time)},
        {"time": list(time.to_pytimedelta()), "vx": SPEEDS},
    ):
        result = simulate("Bicycle", inputs=inputs)
        assert (result.time[-1], result["X"][-1]) == pytest.approx((3, 60), rel=1e-3)
    for stop_time in (time[-1], time.to_numpy()[-1], datetime.timedelta(seconds=3)):
        assert simulate("Bicycle", stop_time, inputs={"vx": (time, SPEEDS)})["X"][-1] == pytest.approx(60, rel=1e-3)


def test_figures_take_a_timedelta_too():
    time = np.arange(5001) / 1e3
    durations, rising = pd.to_timedelta(time, unit="s"), 1 - np.exp(-4 * np.maximum(time - 1, 0))
    assert figures.weighted_rms(durations, rising) == pytest.approx(figures.weighted_rms(time, rising))
    assert figures.step_response(durations, time >= 1, rising).response_time == pytest.approx(np.log(10) / 4, abs=2e-3)


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_dates_count_from_the_first(zone):
    times = pd.date_range("2026-03-01 23:59:59", periods=3, freq="1500ms", tz=zone)
    for inputs in (
        pd.DataFrame({"vx": SPEEDS}, index=times),
        pd.DataFrame({"time": times, "vx": SPEEDS}),
        pd.DataFrame({"time": times.astype(str), "vx": SPEEDS}),
        {"time": list(times.to_pydatetime()), "vx": SPEEDS},
        {"vx": pd.DataFrame({"speed": SPEEDS}, index=times)},
    ):
        result = simulate("Bicycle", inputs=inputs)
        assert (result.time[-1], result["X"][-1]) == pytest.approx((3, 60), rel=1e-3)


def test_series_with_dates_meet_by_them():
    times = pd.date_range("2026-03-01 12:00", periods=3, freq="1500ms")
    inputs = {"vx": pd.Series(SPEEDS, times), "delta": pd.Series([0.0, 0.0], times[1:])}
    result = simulate("Bicycle", inputs=inputs, outputs=["vx"])
    assert (result.time[0], result["vx"][0]) == (1.5, 20)


@pytest.mark.parametrize("shape", [(-1, 1), (1, -1)])
def test_a_column_or_a_row_is_a_vector(shape):
    for speed in (np.linspace(10, 30, 3001).reshape(shape), (SECONDS.reshape(shape), np.reshape(SPEEDS, shape))):
        assert simulate("Bicycle", 3, 1e-3, inputs={"vx": speed})["X"][-1] == pytest.approx(60, rel=1e-3)


@pytest.mark.parametrize("wrong", [None, [1, 2], 1j, float("nan"), {}, 10**400])
def test_an_argument_that_is_no_number_is_named(wrong):
    for function, arguments in {
        step: {"amplitude": 1, "at": 0, "rise": 0, "offset": 0},
        sine: {"amplitude": 1, "frequency": 1, "cycles": 1},
        bump: {"height": 0.1, "length": 1, "at": 0, "side": "left"},
        iso8608: {"seed": 1, "length": 100, "track": 1},
        circle: {"radius": 50, "bank": 0},
        straight: {"grade": 0, "bank": 0, "friction": 1},
        route: {"distance": [0, 5, 9], "curvature": 0, "height": 0, "closed": False},
    }.items():
        for name in arguments.keys() - {"distance"}:
            with pytest.raises(InputError, match=name):
                function(**arguments | {name: wrong})


def test_a_seed_is_a_whole_number_and_a_file_a_name():
    with pytest.raises(InputError, match=r"seed = 1\.5 must be a whole number"):
        iso8608(seed=1.5)
    with pytest.raises(InputError, match=r"whole number.*seed = 1\.5"):
        sweep("Bicycle", {"m": (1400, 1600)}, "final(r)", samples=2, seed=1.5)
    for function in (profile, opencrg, centre_line):
        with pytest.raises(InputError, match="takes the name of a file"):
            function(5)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda t: 0.02 * np.sin(3 * t) * np.all([t > 1, t < 3]), -0.0196),
        (lambda t: 0.01 * ((t > 1) + (t > 1.2)) * (t < 3), 0.02),
    ],
)
def test_a_function_is_given_one_time_at_a_time(function, expected):
    result = simulate("Bicycle", inputs={"delta": function}, outputs=["delta"])
    assert result["delta"][1500] == pytest.approx(expected, abs=1e-4)


def test_a_function_that_does_not_take_the_time_alone_is_named():
    for function in (lambda t, y: 0.0, lambda: 0.0):
        with pytest.raises(InputError, match="input delta: a function gets the time and nothing else"):
            simulate("Bicycle", inputs={"delta": function})
    with pytest.raises(TypeError, match="has no len"):  # The traceback of a mistake inside it is the best help.
        simulate("Bicycle", inputs={"delta": lambda t: len(t)})


def write_log(path, has_steering):
    times = np.arange(201) / 10
    rows = (f"{time},{'0.01' if has_steering(time) else ''},20\n" for time in times)
    path.write_text("time [s],delta [rad],vx [m/s]\n" + "".join(rows))
    return path


@pytest.mark.parametrize(("has_steering", "span"), [(lambda t: t <= 2.5, r"0 to 2\.5"), (lambda t: t >= 5, "5 to 20")])
def test_a_channel_that_does_not_cover_the_run_is_refused_unless_extended(tmp_path, has_steering, span):
    path = write_log(tmp_path / "log.csv", has_steering)
    with pytest.raises(InputError, match=f"delta: the log runs from {span} s, and the run from 0 to 20 s.*--extend"):
        simulate("Bicycle", inputs=path)
    assert simulate("Bicycle", inputs=path, extend=True)["r"][-1] == pytest.approx(0.0489774)


def test_a_channel_that_is_only_sampled_more_slowly_covers_the_run(tmp_path):
    path = write_log(tmp_path / "log.csv", lambda t: round(10 * t) % 10 == 3)
    assert simulate("Bicycle", inputs=path).time[[0, -1]].tolist() == [0, 20]


def test_a_short_log_drives_no_long_run_in_any_call(tmp_path):
    path, out = tmp_path / "log.csv", tmp_path / "run.csv"
    path.write_text("time [s],delta [rad]\n0,0\n2,0.01\n")
    frame = pd.DataFrame({"time": [0, 2], "delta": [0, 0.01]})
    for inputs in (path, {"delta": Log(path)["delta"]}, frame, {"delta": frame.set_index("time")["delta"]}):
        with pytest.raises(InputError, match=r"runs from 0 to 2 s, and the run from 0 to 2\.5 s"):
            simulate("Bicycle", 2.5, inputs=inputs)
    options = {"inputs": path, "stop_time": 60}
    with pytest.raises(ChassisError, match="--extend"):
        sweep("Bicycle", {"m": [1500]}, "final(r)", **options)
    assert sweep("Bicycle", {"m": [1500]}, "final(r)", extend=True, **options)["final(r)"] == pytest.approx(0.0489774)
    command = ["simulate", "Bicycle", "--log", str(path), "--stop-time", "60", "--output", "r", "--out", str(out)]
    assert (main(command), main([*command, "--extend"])) == (1, 0)
    assert read_result(out)["r"][-1] == pytest.approx(0.0489774)


@pytest.mark.parametrize("form", ["empty cells", "no rows", "frame"])
def test_a_gap_is_refused_and_the_run_may_keep_to_one_side(tmp_path, form):
    inputs = path = write_log(tmp_path / "log.csv", lambda t: not 5 < t < 10)
    if form == "no rows":
        path.write_text("".join(line for line in path.read_text().splitlines(True) if ",," not in line))
    elif form == "frame":
        inputs = pd.read_csv(path, header=0, names=["time", "delta", "vx"])
    with pytest.raises(InputError, match="delta: the log has a gap from 5 to 10 s"):
        simulate("Bicycle", inputs=inputs, extend=True)
    assert simulate("Bicycle", inputs=inputs, start_time=10)["r"][-1] == pytest.approx(0.0489774)
    assert simulate("Bicycle", inputs=inputs, stop_time=5)["r"][-1] == pytest.approx(0.0489774)


@pytest.mark.parametrize(("end", "max_gap"), [(5.3, 0), (10, "5 s")])
def test_a_hole_that_is_bridged_shows_in_the_result(tmp_path, end, max_gap):
    log = Log(write_log(tmp_path / "log.csv", lambda t: not 5 < t < end), max_gap=max_gap)
    with pytest.warns(UserWarning, match="a straight line"):
        result = simulate("Bicycle", inputs=log)
    assert result.warnings == [f"delta: a straight line stands for the samples that are missing from 5 to {end} s"]
    result.to_csv(tmp_path / "run.csv")
    (hole,) = read_result(tmp_path / "run.csv").outcome.ranges_left
    assert (f"{hole.name}: {hole.description}", hole.time) == (result.warnings[0], 5)


@pytest.mark.parametrize("rate", [1, 3, 7.5])
def test_a_slow_channel_has_no_holes(tmp_path, rate):
    ticks = set(np.round(np.arange(20 * rate + 1) / rate, 1))
    assert simulate("Bicycle", inputs=write_log(tmp_path / "log.csv", ticks.__contains__)).warnings == []


def test_typed_points_and_a_last_point_far_out_are_no_gap():
    dense = np.linspace(0, 1, 101)
    for times, speeds in (([0, 0.1, 0.2, 0.3, 20], [20, 20, 20, 20, 21]), ([*dense, 20], [20] * 102)):
        assert simulate("Bicycle", inputs={"time": times, "vx": speeds}).warnings == []


UNEVEN = {
    "events": np.random.default_rng(1).exponential(0.05, 800).cumsum(),
    "bursts": (0.2 * np.arange(200)[:, None] + 0.002 * np.arange(5)).ravel(),
    "two rates": np.append(np.arange(0, 8, 0.01), np.arange(8, 40, 0.1)),
}


@pytest.mark.parametrize("times", UNEVEN.values(), ids=UNEVEN)
def test_a_gap_between_uneven_samples_is_refused(times):
    def run(times):
        return simulate("Bicycle", step=0.1, inputs=pd.DataFrame({"time": times, "vx": 20.0}))

    assert run(times).warnings == []
    with pytest.raises(InputError, match=r"vx: the log has a gap from (14\.\d+|15) to 30"):
        run(times[(times <= 15) | (times >= 30)])


def test_series_meet_by_date_and_across_midnight(tmp_path):
    def speed_from(start, zone=None):
        return pd.Series([10.0, 30.0], pd.date_range(start, periods=2, freq="4s", tz=zone))

    def first_sample(speed, *stamps):
        (tmp_path / "log.csv").write_text("time,delta [rad]\n" + "".join(f"{stamp},0\n" for stamp in stamps))
        result = simulate("Bicycle", inputs=[{"vx": speed}, tmp_path / "log.csv"], outputs=["vx"])
        return result.time[0], result["vx"][0]

    for day in ("2026-01-01 ", ""):
        assert first_sample(speed_from("2025-12-31 23:59:59"), f"{day}00:00:01", f"{day}00:00:03") == (2, 20)
    noon = speed_from("2026-03-05 12:00")
    assert first_sample(noon, "05.03.2026 12:00:02", "05.03.2026 12:00:04") == (2, 20)
    with pytest.raises(InputError, match=r"of 2026-03-05 and another of 01\.01\.2026"):
        first_sample(noon, "01.01.2026 12:00:02", "01.01.2026 12:00:04")
    for zone in (None, "Europe/Berlin"):
        with pytest.raises(InputError, match="share no time"):
            simulate("Bicycle", inputs={"vx": speed_from("2026-01-01", zone), "delta": speed_from("2026-03-05", zone)})
