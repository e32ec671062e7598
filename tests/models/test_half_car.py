import fmpy
import numpy as np
import pytest
from driver import Instance, error_of, run_held
from scipy.linalg import expm

DEFAULTS = {"Lf": 0.9, "Lr": 1.2, "Mb": 1200, "Iyy": 2100, "kf": 28000, "kr": 21000, "cf": 2500, "cr": 2000, "g": 9.81}
STATES = ["z", "theta", "zdot", "thetadot"]
OFFSETS = ["dz0", "dtheta0", "zdot0", "thetadot0"]


def exact(p, steps, h, My, offsets):
    """The textbook's M q'' + C q' + K q = f, with q = (z, theta), through the matrix exponential."""
    levers = np.array([[1, -p["Lf"]], [1, p["Lr"]]])
    springs, dampers = 2 * np.array([p["kf"], p["kr"]]), 2 * np.array([p["cf"], p["cr"]])
    K, C = levers.T * springs @ levers, levers.T * dampers @ levers
    mass = np.array([[p["Mb"]], [p["Iyy"]]])
    A = np.block([[np.zeros((2, 2)), np.eye(2)], [-K / mass, -C / mass]])

    def rest(road, moment):
        return np.r_[np.linalg.solve(K, [-p["Mb"] * p["g"], moment]) - [road, 0], 0, 0]

    x, rows = rest(0, 0) + offsets, []
    for size, road, moment in zip(steps, h, My, strict=True):
        away = expm(A * size) @ (x - rest(road, moment))
        x = rest(road, moment) + away
        Ff, Fr = -springs * (levers @ x[:2] + road) - dampers * (levers @ x[2:])
        rows.append([*x, *(A @ away)[2:], Ff, Fr, -p["Lf"] * Ff, p["Lr"] * Fr])
    return dict(zip([*STATES, "zddot", "thetaddot", "Ff", "Fr", "Mf", "Mr"], np.transpose(rows), strict=True))


def assert_exact(path, parameters, steps, rng):
    h, My = rng.normal(0, 0.01, len(steps)), rng.normal(0, 500, len(steps))
    offsets = rng.normal(0, 0.01, 4)
    result = run_held(path, steps, {"h": h, "My": My}, parameters | dict(zip(OFFSETS, offsets, strict=True)))
    for name, expected in exact(parameters, steps, h, My, offsets).items():
        assert error_of(result[name], expected) < 1e-6, name


def poles(path, parameters=()):
    """From the map over one step, which four runs from different offsets give."""
    step = 0.01
    rest = run_held(path, [step], start=parameters)
    runs = [run_held(path, [step], start={**dict(parameters), offset: 1.0}) for offset in OFFSETS]
    transition = [[run[state][0] - rest[state][0] for run in runs] for state in STATES]
    found = np.log(np.linalg.eigvals(transition)) / step
    return sorted(found[found.imag > 0], key=np.imag)


def test_starts_at_rest(fmu):
    with Instance(fmu("HalfCar")) as car:
        car.start().step(5.0)
        assert car["z"] == pytest.approx(-0.12012244898, abs=1e-11)
        assert car["theta"] == pytest.approx(0, abs=1e-14)
        assert car.get(["Ff", "Fr"]) == pytest.approx([6726.857, 5045.143], abs=5e-4)


def test_poles(fmu):
    assert poles(fmu("HalfCar")) == pytest.approx([-2.335771 + 6.708386j, -3.749943 + 8.216465j], abs=1e-6)


def test_thomsons_coupled_frequencies(fmu):
    """Thomson, Theory of Vibration with Applications. The defaults would hide a wrong sign in the coupling."""
    car = {"Mb": 100, "Iyy": 1600, "kf": 1200, "kr": 1300, "Lf": 4.5, "Lr": 5.5, "cf": 0, "cr": 0}
    assert poles(fmu("HalfCar"), car) == pytest.approx([6.899j, 9.051j], abs=5e-4)


def test_the_simulink_examples_run(fmu):
    rows = [(0, 0, 0), (3, 0, 0), (3, 100, 0), (7, 100, 0), (7, 100, 0.01), (10, 100, 0.01)]
    signals = np.array(rows, [("time", float), ("My", float), ("h", float)])
    result = fmpy.simulate_fmu(fmu("HalfCar"), input=signals, output_interval=0.01)
    assert result["theta"][350] == pytest.approx(1.25369e-3, abs=5e-9)
    assert result["z"][[750, 1000]] == pytest.approx([-0.1315672, -0.1301224], abs=5e-8)
    assert result["Ff"][750] == pytest.approx(6793.60, abs=5e-3)


@pytest.mark.parametrize("step", [1e-5, 1e-3, 0.05, 1.0, "varying"])
@pytest.mark.parametrize("seed", range(3))
def test_random_cars_match_the_matrix_exponential(fmu, step, seed):
    rng = np.random.default_rng(seed)
    parameters = {name: value * 3 ** rng.uniform(-1, 1) for name, value in DEFAULTS.items()}
    steps = 10 ** rng.uniform(-5, 0, 200) if step == "varying" else np.full(200, step)
    assert_exact(fmu("HalfCar"), parameters, steps, rng)


def test_steps_that_differ_in_their_last_digits_do_not_drift(fmu):
    steps = np.r_[0.01, np.full(5000, 0.01 * (1 + 9e-8))]
    assert_exact(fmu("HalfCar"), DEFAULTS | {"cf": 0, "cr": 0}, steps, np.random.default_rng(0))


@pytest.mark.parametrize(
    "stiff", [{"kf": 1e9, "kr": 1e9}, {"cf": 1e8}, {"Mb": 1, "Iyy": 0.1}, {"kf": 1e8, "cf": 0, "cr": 0}], ids=str
)
def test_stiff_cars_match_the_matrix_exponential(fmu, stiff):
    rng = np.random.default_rng(0)
    assert_exact(fmu("HalfCar"), DEFAULTS | stiff, 10 ** rng.uniform(-5, 0, 100), rng)
