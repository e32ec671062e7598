"""Logs as loggers write them. Each drives straight on at 20 m/s, unless it says otherwise."""

import datetime
import re
import shlex
import sys

import numpy as np
import pytest
from asammdf import MDF, Signal
from files.writers import save_workbook

from chassisfmu import read_result, simulate
from chassisfmu.cli import main
from chassisfmu.errors import InputError
from chassisfmu.scenario.logs import Log

VBO = (
    "File created on 02/02/2020 @ 09:15\n\n[header]\nsatellites\ntime\nvelocity kmh\n\n"
    "[column names]\nsats time velocity\n\n[data]\n"
    + "".join(f"009 {clock}.00 072.000\n" for clock in ("091558", "091559", "091600", "091601"))
)
LAPS = (
    "Time\tTime (s)\tvx [km/h]\tSteer [°]\n"
    "Lap 1\t0,0\t72,0\t0,0\n\t1,0\t72,0\t1,5\n\t2,0\t72,0\t1,5\nLap 2\t0,0\t72,0\t1,5\n\t1,0\t72,0\t0,0\n\nLaps:\n"
)
BY_DISTANCE = "Sample rate,2,Hz\n\nDistance,vx\nm,km/h\n0,72\n10,72\n20,72\n30,72\n"
VBO_OPTIONS = "--log-units time=s --log-units velocity=km/h --log-column vx=velocity"


@pytest.fixture
def written(tmp_path):
    def write(text, name="log.csv"):
        (tmp_path / name).write_text(text, encoding="cp1252", newline="\r\n")
        return tmp_path / name

    return write


@pytest.fixture
def replay(tmp_path, capsys):
    """Return the run's duration and distance, or else the message."""

    def run(path, options=""):
        out = tmp_path / "out.csv"
        if main(["simulate", "Bicycle", "--log", str(path), *shlex.split(options), "--out", str(out)]):
            return capsys.readouterr().err
        result = read_result(out)
        return pytest.approx((np.ptp(result.time), result["X"][-1]))

    return run


def advice(message):
    return re.search(r"in Python, (--log.*?) on the command line", message)[1]


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("clock.vbo", VBO, VBO_OPTIONS, (3, 60)),
        ("clock.vbo", VBO.replace("0915", "2359").replace("0916", "0000"), VBO_OPTIONS, (3, 60)),
        (
            "footer.txt",
            "Lap\tTime (s)\tvx [km/h]\n1\t0\t72\n\t1\t72\n\t2\t72\n\nLaps:\n1\t_00.02.000_\t2.000\n",
            "",
            (2, 40),
        ),
        ("laps.xls", LAPS, "--log-lap 2", (1, 20)),
        ("laps.txt", LAPS, "--log-lap all", (4, 80)),
        ("rate.csv", BY_DISTANCE, "--log-time '2 Hz'", (1.5, 30)),
        ("mixed.csv", "time,vx,delta\n0,72,0\n3,72,0\n", "--log-units SI --log-units vx=km/h", (3, 60)),
        ("short.csv", "time [ns],vx [m/s],note\n0,20,start\n3000000000,20\n", "", (3, 60)),
    ],
)
def test_a_loggers_file_runs(written, replay, name, text, options, expected):
    assert replay(written(text, name), options) == expected


@pytest.mark.parametrize(
    ("text", "options", "cause", "expected"),
    [
        (VBO, "--log-units SI --log-units velocity=km/h --log-column vx=velocity", "HHMMSS", (3, 60)),
        (LAPS, "", "row 5.*restarts.*2 laps", (2, 40)),
        (BY_DISTANCE, "", "recorded over distance", (1.5, 30)),
        ("Lap,Clock [ms],vx [m/s]\n1,0,20\n1,500,20\n", "", "no column named time", (0.5, 10)),
        ("time [s],vx [m/s]\n" + "0,20\n" * 100 + "1,20\n", "", "most rows repeat the time", (1, 20)),
    ],
)
def test_a_refusal_names_the_cause_and_its_advice_leads_on(written, replay, text, options, cause, expected):
    message = replay(written(text), options)
    assert re.search(cause, message)
    assert replay(written(text), f"{options} {advice(message)}") == expected


@pytest.mark.parametrize(
    "stamps",
    [
        ("2024-05-01 10:00:00.0", "2024-05-01 10:00:01.5", "2024-05-01 10:00:03.0"),
        ("2024-12-31T23:59:59Z", "2025-01-01T00:00:00.5Z", "2025-01-01T00:00:02Z"),
        ("2024-03-31T01:59:59+01:00", "2024-03-31T03:00:00.5+02:00", "2024-03-31T03:00:02+02:00"),
        ("01.05.2024 10:00:00,0", "01.05.2024 10:00:01,5", "01.05.2024 10:00:03,0"),
        ("5/1/2024 12:59:59 PM", "5/1/2024 1:00:00.5 PM", "5/1/2024 1:00:02 PM"),
        ("23:59:59", "00:00:00.500", "00:00:02"),
        ("0:59.0", "1:00.5", "1:02.0"),
    ],
)
def test_dates_and_times_of_day_count_from_the_first(written, stamps):
    rows = "".join(f"{stamp};{angle}\n\n" for angle, stamp in enumerate(stamps))
    steering = Log(written("time;delta [rad]\n" + rows))["delta"].in_unit("rad")
    assert (steering.times.tolist(), steering.values.tolist()) == ([0, 1.5, 3], [0, 1, 2])


def test_two_logs_meet_by_their_time_of_day(written):
    speed = written("time,vx [m/s]\n10:00:00,10\n10:00:04,30\n", "speed.csv")
    steering = written("time,delta [rad]\n10:00:02,0\n10:00:04,0\n", "steering.csv")
    result = simulate("Bicycle", inputs=[speed, steering], outputs=["vx"])
    assert (result.time[0], result["vx"][0]) == (2, 20)


def test_a_workbooks_dates(tmp_path):
    start = datetime.datetime(2024, 5, 1, 23, 59, 59)
    rows = [[start + datetime.timedelta(seconds=second), 1] for second in (0, 1, 2.5)]
    save_workbook(tmp_path / "log.xlsx", {"Log": [["Time", "vx [m/s]"], *rows]})
    assert Log(tmp_path / "log.xlsx").times.tolist() == [0, 1, 2.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,vx [m/s]\n10:00,20\n10:01,20\n", "row 2.*hours and minutes, or minutes and seconds"),
        ("time,vx [m/s]\n1/2/2024 23:59:59,20\n2/2/2024 0:00:01,20\n", "row 3.*day and month"),
        ("time [s],vx [m/s]\n0,20\n1,20\n2,20\n4,20\n3,20\n", "row 6.*3 s is out of order after 4 s"),
        ("time [s],vx [m/s]\n0,20\n,20\n2,20\n", "row 3.*the time is missing"),
        ("time [m],vx [m/s]\n0,20\n1,20\n", "measures something else"),
        ("Lap,time [s],vx [m/s]\n1,0,20\n1,1,20\n\nLaps:\n1,62.5,3\n", "row 5"),
    ],
)
def test_a_doubtful_time_is_refused(written, text, message):
    with pytest.raises(InputError, match=message):
        Log(written(text))["vx"].in_unit("m/s")


@pytest.mark.parametrize(
    "header", ["Time,speed,Time,gyro", "t,speed,t2,gyro", "speed_t,speed,gyro_t,gyro", "time,speed,Time gyro,gyro"]
)
def test_columns_on_their_own_clocks(written, header):
    log = Log(written(header + "\n0,20,0.1,1\n1,21,0.6,2\n,,1.1,3\n"), "SI")
    assert (log["speed"].times.tolist(), log["gyro"].times.tolist()) == ([0, 1], [0.1, 0.6, 1.1])


def test_vectors_on_their_own_clocks(tmp_path, replay):
    path = tmp_path / "two_rates.npz"
    np.savez(path, speed_t=[0.0, 1, 2], speed=[20.0, 20, 20], gyro_t=np.linspace(0, 2, 5))
    assert replay(path, "--log-units SI --log-column vx=speed") == (2, 40)
    np.savez(path, time=np.linspace(0, 2, 5), speed=[20.0, 20, 20])
    assert "has 3 samples, but column 'time' has 5" in replay(path, "--log-units SI --log-column vx=speed")


def save_mdf(path, version="4.10"):
    fast, slow = np.arange(201) / 100, np.array([0, 0.7, 1.3, 2])
    invalid = {"invalidation_bits": np.array([False, True, False, False])} if version > "4" else {}
    counts = np.array([720, 65535 if invalid else 720, 720, 720], np.uint16)
    with MDF(version=version) as mdf:
        mdf.append([Signal(counts, slow, "km/h", "vx", conversion={"a": 0.1, "b": 0}, **invalid)])
        mdf.append([Signal(2 * fast, fast, "°/s", "YawRate"), Signal(fast, fast, "V", "Twice")])
        mdf.append([Signal(slow, slow, "V", "Twice")])
        return mdf.save(path).replace(path)


@pytest.mark.parametrize(("name", "version"), [("log.mf4", "4.10"), ("log.dat", "3.30")])
def test_an_mdf_file_gives_each_channel_its_clock_unit_and_valid_samples(tmp_path, replay, name, version):
    path = save_mdf(tmp_path / name, version)
    assert replay(path) == (2, 40)
    yaw_rate = Log(path)["yaw rate"].in_unit("rad/s")
    assert (len(yaw_rate.times), yaw_rate.values[-1]) == (201, pytest.approx(np.radians(4)))
    with pytest.raises(InputError, match="columns 3 and 4 are each named 'Twice'; give its position"):
        Log(path)["Twice"]
    assert len(Log(path)[4].times) == 4


def test_an_mdf_file_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    path = save_mdf(tmp_path / "log.mf4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="is damaged"):
        Log(path)
    old = save_mdf(tmp_path / "log.dat", "3.30")
    old.write_bytes(old.read_bytes().replace(b"CC", b"C?"))  # the conversions' blocks
    with pytest.raises(InputError, match="is damaged"):
        Log(old)
    monkeypatch.setitem(sys.modules, "asammdf", None)
    with pytest.raises(InputError, match=r"chassisfmu\[mdf\]"):
        Log(path)


def test_a_channel_in_place_of_a_signals_name_is_explained(written):
    log = Log(written("time [s],r [rad/s]\n0,0\n1,0\n"))
    with pytest.raises(InputError, match=r"not by a Channel.*compare"):
        simulate("Bicycle", 0.01).plot("r", log["r"])


def test_the_advice_on_a_gap_leads_on(written, replay):
    path = written("time [s],vx [m/s]\n" + "".join(f"{t},{'' if 3 < t < 12 else 20}\n" for t in range(21)))
    assert replay(path, advice(replay(path))) == (20, 400)


ROWS = "".join(f"{t},72,0\n" for t in range(4))


@pytest.mark.parametrize(
    "text",
    [
        '#Name,"Time","vx","Steer"\n#Dataset,"A1","A1","A1"\n#Unit,"s","km/h","deg"\n' + ROWS,
        "Name,Time,vx,Steer\nUnit,s,km/h,deg\nSource,a,b,c\n" + "".join(f",{row}\n" for row in ROWS.split()),
        "Time,vx,Steer\nCAN,CAN,CAN\ns,km/h,deg\n" + ROWS,
        "Time,vx,Steer\ns,km/h,deg\n,100: gps,calc\n" + ROWS,
        "Time,vx,Steer\ns,km/h,deg\nclock,gps,can\nfloat,float,int\n" + ROWS,
        "Time [s],vx [km/h],Steer [deg]\nclock,gps,can\n" + ROWS,
        "Rate,1\n\nTime,vx,Steer\nTime,vx,Steer\nsec,km/h,deg\n,1,2\n\n" + ROWS,
        "Time,vx,Steer\ns,km/h,deg\n1,2,3\n\n" + ROWS,
        "Time,vx,Steer\n1,2,3\ns,km/h,deg\n" + ROWS,
        "1,2,3\nTime,vx,Steer\ns,km/h,deg\n" + ROWS,
        "Logger,Front,Front\nTime,vx,Steer\ns,km/h,deg\n" + ROWS,
        "timestamp,vx,Steer\nunix time,km/h,deg\n,gps,calc\n" + "".join(f"171455760{row}\n" for row in ROWS.split()),
    ],
)
def test_a_header_of_several_rows(written, text):
    speed = Log(written(text))["vx"].in_unit("m/s")
    assert (speed.times.tolist(), speed.values) == ([0, 1, 2, 3], pytest.approx([20] * 4))


@pytest.mark.parametrize(
    ("header", "order", "time"),
    [
        ("Time_vel,Velocity,Time_steer,Steer", "0123", None),
        ("Time_vel,Velocity,Time_steer,Steer", "0123", "Time_vel"),
        ("Time_vel,Velocity,Time_steer,Steer", "0123", "Time_steer"),
        ("Time GPS,Velocity,Time CAN,Steer", "0123", None),
        ("Time,Velocity,CAN time,Steer", "0123", None),
        ("Time,Velocity,t,Steer", "0123", None),
        ("Velocity,Time A,Steer,Time B", "1032", None),
        ("Velocity,Time,Steer,Time", "1032", None),
        ("Time_vel,Time_steer,Velocity,Steer", "0213", None),
    ],
)
def test_each_time_serves_its_own_group_of_columns(written, header, order, time):
    rows = [("0", "20", "0", "0"), ("1", "20", "1.5", "1"), ("2", "20", "3", "2"), ("3", "20", "", "")]
    text = "".join(",".join(row[int(index)] for index in order) + "\n" for row in rows)
    log = Log(written(f"{header}\n{text}"), "SI", time=time)
    assert (log["Velocity"].times.tolist(), log["Steer"].times.tolist()) == ([0, 1, 2, 3], [0, 1.5, 3])


@pytest.mark.parametrize(
    "other", [(7, 8, 9), (1, 2, 3), (2, 0, 1), (0.1, 0.1, 0.2), ("", 0, 1), (1e9, 1e9 + 1.1, 1e9 + 2.1)]
)
def test_a_channel_that_measures_a_time_is_no_clock(written, other):
    rows = "".join(f"{time},{value},20\n" for time, value in enumerate(other))
    assert Log(written("Time,Lap time,Lap speed\n" + rows), "SI")["Lap speed"].times.tolist() == [0, 1, 2]


def one_channel(path, counts, unit, version="4.10", change=lambda time, channel: None, **options):
    with MDF(version=version) as mdf:
        mdf.append([Signal(np.array(counts, np.uint16), np.arange(len(counts), dtype=float), unit, "vx", **options)])
        change(*mdf.groups[0].channels)
        return Log(mdf.save(path).replace(path))["vx"]


SCALED = {"a": 0.01, "b": 0}


@pytest.mark.parametrize(
    ("speed", "conversion"),
    [
        (7200, {"val_0": 65535, "text_0": b"no signal", "default_addr": SCALED}),
        (7200, {"lower_0": 65000, "upper_0": 65535, "text_0": b"reserved", "default_addr": SCALED}),
        (72, {"val_0": 65535, "text_0": b"no signal", "default_addr": b""}),
    ],
)
@pytest.mark.parametrize("count", [2, 200])
def test_a_raw_value_that_stands_for_a_text_is_left_out(tmp_path, speed, conversion, count):
    channel = one_channel(tmp_path / "log.mf4", [speed, 65535] + [speed] * count, "km/h", conversion=dict(conversion))
    assert (channel.times[1], channel.in_unit("m/s").values) == (2, pytest.approx([20] * (count + 1)))


@pytest.mark.parametrize("version", ["4.10", "3.30"])
def test_a_state_keeps_its_codes(tmp_path, version):
    gears = {"val_0": 0, "text_0": b"N", "val_1": 1, "text_1": b"first", "val_2": 15, "text_2": b"Not available"}
    channel = one_channel(tmp_path / "log.mf4", [0, 15, 1, 2], "", version, conversion=gears)
    assert channel.in_unit("1").values.tolist() == [0, 1, 2]


def test_an_mdf_channels_own_unit_flags_and_time_count(tmp_path):
    def changed(change):
        return one_channel(tmp_path / "log.mf4", [7200, 7200], "km/h", change=change, conversion=dict(SCALED))

    assert changed(lambda _, vx: setattr(vx.conversion, "unit", "m/s")).in_unit("m/s").values == pytest.approx([20, 20])
    assert changed(lambda time, _: setattr(time, "unit", "ms")).times.tolist() == [0, 0.001]
    with pytest.raises(InputError, match="its time is in 'm'"):
        changed(lambda time, _: setattr(time, "unit", "m")).in_unit("m/s")
    with pytest.raises(InputError, match="has no valid sample"):
        changed(lambda _, vx: setattr(vx, "flags", 1)).in_unit("m/s")


def test_a_format_that_is_not_read_is_named(tmp_path):
    frames = np.zeros(
        3, [("CAN_DataFrame.ID", "<u4"), ("CAN_DataFrame.DLC", "u1"), ("CAN_DataFrame.DataBytes", "u1", 8)]
    )
    with MDF() as mdf:
        mdf.append([Signal(frames, np.arange(3.0), name="CAN_DataFrame")])
        mdf.save(tmp_path / "bus.mf4")
    (tmp_path / "run.erg").write_bytes(b"CM-ERG\0\0\1\0" + bytes(90))
    (tmp_path / "run.ld").write_bytes(b"@" + bytes(99))
    for name, kind in {"bus.mf4": "raw CAN frames", "run.erg": "CarMaker", "run.ld": "MoTeC"}.items():
        with pytest.raises(InputError, match=kind):
            Log(tmp_path / name)


@pytest.mark.parametrize("first", ["Time A", "Time"])
@pytest.mark.parametrize(("cell", "cause"), [("", "time is missing"), ("n/a", "not a number"), ("19", "out of order")])
def test_a_damaged_clock_is_named_and_not_passed_over(written, first, cell, cause):
    rows = "".join(f"{row},20,{cell if row == 15 else 2 * row},0\n" for row in range(30))
    with pytest.raises(InputError, match=f"row 17, column 'Time B'.*{cause}"):
        Log(written(f"{first},Velocity,Time B,Steer\n{rows}"), "SI")["Steer"].in_unit("rad")
