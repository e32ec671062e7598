import fmpy
import numpy as np
import pytest
from driver import Instance, error_of, run_held
from fmpy.fmi1 import FMICallException
from scipy.integrate import solve_ivp
from scipy.linalg import expm, logm

DEFAULTS = {"m": 1500, "Iz": 2500, "lf": 1.2, "lr": 1.4, "Cf": 40000, "Cr": 42000, "vx_min": 0.5}


def system(p, vx):
    """The textbook's matrix over (vy, r, psi, delta)."""
    m, Iz, lf, lr, Cf, Cr = (p[name] for name in ("m", "Iz", "lf", "lr", "Cf", "Cr"))
    V, balance = max(abs(vx), p["vx_min"]), Cr * lr - Cf * lf
    return np.array(
        [
            [-(Cf + Cr) / (m * V), balance / (m * V) - vx, 0, Cf * vx / (m * V)],
            [balance / (Iz * V), -(Cf * lf**2 + Cr * lr**2) / (Iz * V), 0, Cf * lf * vx / (Iz * V)],
            [0, 1, 0, 0],
            [0, 0, 0, 0],
        ]
    )


def exact(p, steps, deltas, speeds):
    x, position, rows = np.zeros(4), 0j, []
    for size, delta, vx in zip(steps, deltas, speeds, strict=True):
        A, x[3] = system(p, vx), delta

        def ground_velocity(t, _, A=A, x=x, vx=vx):
            vy, _, psi, _ = expm(A * t) @ x
            return [(vx + 1j * vy) * np.exp(1j * psi)]

        position += solve_ivp(ground_velocity, (0, size), [0j], "DOP853", rtol=1e-10, atol=1e-16).y[0, -1]
        vy, r, psi, _ = x = expm(A * size) @ x
        V = max(abs(vx), p["vx_min"])
        Fyf, Fyr = p["Cf"] * (vx * delta - vy - p["lf"] * r) / V, p["Cr"] * (p["lr"] * r - vy) / V
        rows.append([vy, r, psi, position.real, position.imag, vy / V, Fyf, Fyr, (Fyf + Fyr) / p["m"]])
    return dict(zip(["vy", "r", "psi", "X", "Y", "beta", "Fyf", "Fyr", "ay"], np.transpose(rows), strict=True))


def assert_exact(path, parameters, steps, deltas, speeds):
    deltas, speeds = np.broadcast_to(deltas, len(steps)), np.broadcast_to(speeds, len(steps))
    result = run_held(path, steps, {"delta": deltas, "vx": speeds}, parameters)
    for name, expected in exact(parameters, steps, deltas, speeds).items():
        assert error_of(result[name], expected) < 1e-6, name


def state_space(path, start, step=0.05):
    """[A B] over (vy, r, delta), from the map over one step."""
    runs = [run_held(path, [step], start=start | {name: 1.0}) for name in ("vy0", "r0", "delta")]
    return (logm([*([run[state][0] for run in runs] for state in ("vy", "r")), [0, 0, 1]]) / step)[:2]


def steady_gains(path, vx):
    result = run_held(path, [30.0], {"delta": 0.01, "vx": vx})
    return result["r"][0] / 0.01, result["beta"][0] / 0.01


def test_poles(fmu):
    poles = np.linalg.eigvals(state_space(fmu("Bicycle"), {})[:, :2])
    assert sorted(poles, key=np.imag) == pytest.approx([-2.76587 - 2.05941j, -2.76587 + 2.05941j], abs=1e-5)


def test_steady_gains(fmu):
    assert steady_gains(fmu("Bicycle"), 20) == pytest.approx((4.897740, -1.271798), abs=1e-6)


def test_the_characteristic_speed_halves_the_yaw_gain(fmu):
    assert steady_gains(fmu("Bicycle"), 26.4771)[0] == pytest.approx(26.4771 / 2.6 / 2, rel=3e-6)


def test_lane_keeping_assist_matrices(fmu):
    car = {"m": 1575, "Iz": 2875, "lf": 1.2, "lr": 1.6, "Cf": 38000, "Cr": 66000, "vx": 15}
    expected = np.array([[-4.4021, -12.4603, 24.1270], [1.3913, -5.1868, 15.8609]])
    assert state_space(fmu("Bicycle"), car) == pytest.approx(expected, abs=5e-5)


def test_the_tutorials_run(fmu):
    time = np.arange(1001) * 0.01
    steer = np.rec.fromarrays([time, 0.1 * np.sin(0.5 * time)], names="time,delta")
    fast, slow = (
        fmpy.simulate_fmu(fmu("Bicycle"), input=steer, output_interval=0.01, start_values={"vx": vx}) for vx in (20, 10)
    )
    assert np.abs(fast["r"]).max() == pytest.approx(0.4933, abs=5e-5)
    assert np.abs(slow["ay"]).max() / 9.81 == pytest.approx(0.34, abs=5e-3)


@pytest.mark.parametrize("step", [1e-5, 1e-3, 0.05, 1.0, "varying"])
@pytest.mark.parametrize("amplitude", [1e-5, 0.05])
def test_random_cars_match_the_matrix_exponential(fmu, step, amplitude):
    rng = np.random.default_rng(len(f"{step}{amplitude}"))
    parameters = {name: value * 1.5 ** rng.uniform(-1, 1) for name, value in DEFAULTS.items()}
    steps = 10 ** rng.uniform(-5, 0, 40) if step == "varying" else np.full(40, step)
    assert_exact(fmu("Bicycle"), parameters, steps, rng.normal(0, amplitude, 40), rng.uniform(5, 20, 40))


def test_a_long_steady_turn_keeps_its_path(fmu):
    assert_exact(fmu("Bicycle"), DEFAULTS, np.ones(60), 0.1, 20)


def test_pulls_away_and_reverses(fmu):
    assert_exact(fmu("Bicycle"), DEFAULTS, np.full(60, 0.1), 0.2, 4 * np.sin(np.arange(60) * 0.1))


@pytest.mark.parametrize("stiff", [{"Cf": 4e6, "Cr": 5e6}, {"m": 15, "Iz": 5}, {"vx_min": 0.01}], ids=str)
def test_stiff_cars_match_the_matrix_exponential(fmu, stiff):
    rng = np.random.default_rng(1)
    steps = np.r_[1.0, 10 ** rng.uniform(-3, -0.5, 9)]
    assert_exact(fmu("Bicycle"), DEFAULTS | stiff, steps, rng.normal(0, 0.1, 10), [1, 2, 0.01, 5, 1] * 2)


def test_an_unstable_car_ends_with_an_error(fmu, capfd):
    with Instance(fmu("Bicycle")) as car, pytest.raises(FMICallException):
        car.start({"Cr": 5000, "vx": 60, "delta": 0.01}).step(100.0)
    assert "r = 100" in "".join(capfd.readouterr())
