import pickle
import subprocess
import sys

import numpy as np
import pytest

import chassisfmu
from chassisfmu import cache, simulate
from chassisfmu.engine.program import ModelProgram
from chassisfmu.engine.sources import open_vehicle_file
from chassisfmu.errors import InputError
from chassisfmu.simulation import plan_run
from chassisfmu.tracing.kernels import Trace
from chassisfmu.vehicle import write_example


def front_rate(path, **arguments):
    return simulate(path, 0, outputs=["kf"], model="HalfCar", **arguments)["kf"][0]


def test_a_second_process_builds_nothing(tmp_path):
    path = write_example(tmp_path, "plain_car")
    script = f"""
import sys, chassisfmu
chassisfmu.simulate("HalfCar", 1), chassisfmu.simulate({str(path)!r}, 1, model="HalfCar")
print([name for name in ("casadi", "pydantic", "pint", "pandas", "scipy") if name in sys.modules])
"""
    _, second = (subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2))
    assert second.strip() == "[]"


def test_no_change_leaves_a_stale_fmu(tmp_path):
    path = write_example(tmp_path / "car", "plain_car")
    spring = path.with_name("front_spring.csv")
    spring.write_text("travel [mm],force [N]\n-100,-5000\n100,5000\n")
    assert front_rate(path) == pytest.approx(50e3 * 0.8**2)
    spring.write_text("travel [mm],force [N]\n-100,-6000\n100,6000\n")
    assert front_rate(path) == pytest.approx(60e3 * 0.8**2)
    path.write_text(path.read_text().replace('spring.csv", motion_ratio = 0.8', 'spring.csv", motion_ratio = 0.9'))
    assert front_rate(path) == pytest.approx(60e3 * 0.9**2)
    assert front_rate(path, parameters={"axle.1.spring.scale": 0.5}) == pytest.approx(30e3 * 0.9**2)


@pytest.mark.parametrize("file", ["building.py", "models/parts/new/tire.py", "fmi/native/runtime/new.c"])
def test_any_file_of_the_package_is_part_of_the_key(tmp_path, monkeypatch, file):
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "cache.py"))
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    keys = set()
    for text in ("one", "another"):
        (tmp_path / file).write_text(text)
        keys.add(cache.installation.__wrapped__())
    assert len(keys) == 2


def test_a_rebuilt_file_is_read_again(tmp_path):
    for rate in (11111, 22222):
        (tmp_path / "car.toml").write_text(f"[HalfCar]\nkf = {rate}\n")
        (built,) = chassisfmu.build(tmp_path / "car.toml", kind="native", out=tmp_path)
        assert front_rate(built) == rate


def test_a_vehicle_files_warnings_come_from_the_cache_too(tmp_path):
    path = write_example(tmp_path / "car", "plain_car")
    for _ in range(2):
        with pytest.warns(UserWarning, match="damping ratio of .* is unusual"):
            front_rate(path, parameters={"axle.1.damper.scale": 0.01})


def test_a_model_that_the_file_does_not_give(tmp_path):
    with pytest.raises(InputError, match=r"gives no HalfCar: .*it does give .*MappedSuspension"):
        simulate(write_example(tmp_path / "truck", "truck"), model="HalfCar")


def test_a_users_own_model(tmp_path):
    (tmp_path / "lag.py").write_text(
        "from chassisfmu.modelling import Input, Model, State\n"
        "class Lag(Model):\n"
        "    u = Input('1', 'Target')\n"
        "    x = State('1', 'Follower')\n"
        "    def equations(self):\n"
        "        self.der.x = self.u - self.x\n"
    )
    result = simulate(tmp_path / "lag.py", 2, 0.5, inputs={"u": 3})
    assert result["x"] == pytest.approx(3 * (1 - np.exp(-result.time)))


def test_a_new_value_traces_and_compiles_nothing_and_runs_as_its_own_build(tmp_path, monkeypatch):
    path, options = (
        write_example(tmp_path, "plain_car"),
        {"stop_time": 0.5, "inputs": {"RoadHeight": chassisfmu.sine(0.01, 8)}},
    )
    values = {"axle.1.damper.scale": 0.71, "axle.2.spring.rate": "61 N/mm", "axle.1.bump_stop.gap": "7 mm"}
    configuration = chassisfmu.load_vehicle(path, values).configurations["FullVehicle"]
    (own,) = (file for file in chassisfmu.build(configuration, kind="native", out=tmp_path) if file.suffix == ".fmu")
    expected, unchanged = simulate(own, **options), simulate(path, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Trace, "__init__", None)
        patch.setattr(subprocess, "run", None)
        results = [simulate(path, parameters=values, **options), simulate(configuration, **options)]
        opened = chassisfmu.open_fmu(path, overrides=values)
    results.append(simulate(pickle.loads(pickle.dumps(opened)), **options))
    assert not np.array_equal(unchanged["az"], expected["az"])
    assert all(np.array_equal(result[name], expected[name]) for result in results for name in expected)
    assert opened.variables.items() <= chassisfmu.open_fmu(own).variables.items()
    assert opened.content == own.read_bytes()


def test_borrowed_code_shows_the_files_own_breakpoints(tmp_path):
    path = write_example(tmp_path, "plain_car")
    for gap in (0.0123, 0.0456):
        arguments = {"model": "MappedSuspension", "parameters": {"axle.1.bump_stop.gap": gap}}
        points = simulate(path, 0, outputs=["f_susp_dz_bp"], **arguments)["f_susp_dz_bp"][0]
        loaded = chassisfmu.load_vehicle(path, arguments["parameters"]).configurations["MappedSuspension"]
        assert points.tolist() == loaded.values["f_susp_dz_bp"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["HalfCar", None, {"body.mass": 1}], "is no vehicle file"), ([42], "42 names no model"), ([None], "names no")],
)
def test_what_is_no_source_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        chassisfmu.open_fmu(*arguments)


def test_a_worker_builds_the_driver_in_as_its_sweep_does():
    sent = pickle.loads(pickle.dumps(chassisfmu.open_fmu("Bicycle")))
    assert isinstance(plan_run(sent, inputs=chassisfmu.circle(50), speed=10).program, ModelProgram)


def test_an_opened_model_stays_as_its_file_was(tmp_path):
    text = "from chassisfmu.models import HalfCar\nclass Own(HalfCar):\n    Mb = {}\n"
    (tmp_path / "own.py").write_text(text.format(1111))
    opened = chassisfmu.open_fmu(tmp_path / "own.py")
    (tmp_path / "own.py").write_text(text.format(2222))
    sent = pickle.loads(pickle.dumps(opened))
    assert [simulate(fmu, 0, outputs=["Mb"])["Mb"][0] for fmu in (opened, sent)] == [1111, 1111]
    with pytest.raises(InputError, match="a worker cannot compile your own model Own"):
        chassisfmu.linearise(sent)


def test_a_renamed_sensor_compiles_nothing(tmp_path, monkeypatch):
    path = write_example(tmp_path)
    expected = simulate(path, 0.1, speed=20)["sensor.seat.az"]
    path.write_text(path.read_text().replace("[sensor.seat]", "[sensor.cushion]"))
    monkeypatch.setattr(subprocess, "run", None)
    assert np.array_equal(simulate(path, 0.1, speed=20)["sensor.cushion.az"], expected)


def test_a_value_that_the_caller_changes_later_does_not_reach_the_cache(tmp_path):
    path = write_example(tmp_path, "plain_car")
    damper = {"bump": 1500, "rebound": 2500}
    first = open_vehicle_file(path, "HalfCar", {"axle.1.damper": damper}).fmu
    damper["bump"] = 3000
    again = open_vehicle_file(path, "HalfCar", {"axle.1.damper": {"bump": 1500, "rebound": 2500}})
    assert again.varied({})[0].values.digest() == first.values.digest()
