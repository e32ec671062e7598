import numpy as np
import pytest
from scipy import signal
from scipy.optimize import brentq, minimize_scalar

import chassisfmu
from chassisfmu import figures, simulate, sweep
from chassisfmu.cli import main
from chassisfmu.errors import InputError, SimulationError
from chassisfmu.models import FullVehicle
from chassisfmu.scenario.excitations import iso8608, step

# ISO 8041-1, at 10^(n/10) Hz.
BANDS = 10 ** (np.array([0, 6, 8, 10, 15]) / 10)
PUBLISHED = {"Wk": [0.4825, 0.9648, 1.054, 0.9884, 0.4031], "Wd": [1.011, 0.5143, 0.3226, 0.2017, 0.06299]}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_weightings_are_the_published_ones(name):
    assert [float(f"{weight:.4g}") for weight in figures.weighting(name, BANDS)] == PUBLISHED[name]
    time = np.arange(200_001) / 1e3
    for frequency, weight in zip(BANDS, PUBLISHED[name], strict=True):
        shaken = 9.81 + np.sqrt(2) * np.sin(2 * np.pi * frequency * time)
        assert figures.weighted_rms(time, shaken, name) == pytest.approx(weight, rel=2e-3)


def test_a_signal_that_ends_at_another_level_is_weighted_as_the_standards_filter_does():
    result = simulate("Bicycle", 10, inputs={"delta": step(0.03, 1, 0.5)})
    high, low, corner = 2 * np.pi * np.array([0.4, 100, 2])
    numerator = np.polymul([low**2, 0, 0], [corner, corner**2])
    band = np.polymul([1, 2**0.5 * high, high**2], [1, 2**0.5 * low, low**2])
    felt = signal.lsim((numerator, np.polymul(band, [1, corner / 0.63, corner**2])), result["ay"], result.time)[1]
    found = figures.weighted_rms(result.time, result["ay"], "Wd")
    assert found == pytest.approx(np.sqrt(np.mean(felt**2)), rel=1e-4)
    assert found == pytest.approx(0.160, abs=5e-4)


def test_uneven_times_are_refused():
    with pytest.raises(InputError, match="evenly spaced"):
        figures.weighted_rms([0, 1, 3, 4, 5], [0, 1, 0, 1, 0])


def single_track(speed, m=1500, Iz=2500, lf=1.2, lr=1.4, Cf=40000, Cr=42000):
    """The textbook's matrices for (vy, r), and its yaw rate's transfer function."""
    coupling = Cr * lr - Cf * lf
    A = np.array([[-(Cf + Cr) / m, coupling / m - speed**2], [coupling / Iz, -(Cf * lf**2 + Cr * lr**2) / Iz]]) / speed
    B = np.array([Cf / m, Cf * lf / Iz])
    return [B[1], A[1, 0] * B[0] - A[0, 0] * B[1]], [1, -np.trace(A), np.linalg.det(A)]


@pytest.mark.parametrize("speed", [25, 40])
def test_step_steer_figures_match_the_closed_form(speed):
    numerator, denominator = single_track(speed)
    residues, poles, _ = signal.residue(numerator, [*denominator, 0])
    gain = numerator[-1] / denominator[-1]

    def integral(t):
        return gain * t + sum((r / p * np.expm1(p * t)).real for r, p in zip(residues, poles, strict=True) if p)

    def share(t):  # after a ramp of 0.1 s, from its middle
        return (integral(t + 0.05) - integral(t - 0.05)) / 0.1 / gain

    peak = minimize_scalar(lambda t: -share(t), bounds=(0.1, 1.5))
    found = figures.step_steer("Bicycle", speed)
    assert found["yaw_gain"] == pytest.approx(gain, rel=2e-3)
    assert found["yaw_response_time"] == pytest.approx(brentq(lambda t: share(t) - 0.9, 0.05, peak.x), abs=2e-3)
    assert found["yaw_peak_time"] == pytest.approx(peak.x, abs=2e-3)
    assert found["yaw_overshoot"] == pytest.approx(100 * (-peak.fun - 1), abs=0.2)
    assert found["ay_steady"] == pytest.approx(4, rel=0.005)


def test_the_full_vehicle_keeps_its_speed_so_that_no_drift_passes_for_overshoot():
    found = figures.step_steer("FullVehicle", 20)
    assert found.result["vx"] == pytest.approx(20, abs=0.03)
    assert found["ay_steady"] == pytest.approx(4, rel=0.005)
    gentle = figures.step_steer("FullVehicle", 20, lateral_acceleration=0.2)
    linear = figures.linearise("FullVehicle", speed=20)
    assert gentle["yaw_gain"] == pytest.approx(abs(linear.frequency_response("StrgAng", "r", 0.01)), rel=0.01)


def test_a_response_without_overshoot_has_no_peak_time():
    time = np.linspace(0, 11, 11001)
    found = figures.step_response(time, -0.1 * (time > 1), -np.maximum(1 - np.exp(-(time - 1) / 0.5), 0))
    assert (found.response_time, found.gain) == pytest.approx((0.5 * np.log(10), 10), abs=1e-3)
    assert np.isnan(found.peak_time)
    with pytest.raises(InputError, match="has not settled"):
        figures.step_response(time, time > 1, time)


def test_an_unstable_car_has_no_step_steer_figures():
    found = figures.survey("Bicycle", 40, parameters={"Cr": 25000})
    assert found.step_steer is None
    assert set(found.failures) == {"step steer", "ramp steer"}
    assert found.linear.modes()[0].damping == -1


def test_a_car_that_loses_its_speed_has_no_ride_figures():
    with pytest.raises(SimulationError, match="lost its speed"):
        figures.ride("FullVehicle", "B", 50, {"TireMu": 0.1, "DragArea": 5}, stop_time=10)


@pytest.mark.parametrize(("speed", "rear"), [(10, 42000), (30, 42000), (15, 30000)])
def test_the_understeer_gradient_matches_the_closed_form(speed, rear):
    exact = np.degrees(1500 / 2.6 * (1.4 / 40000 - 1.2 / rear)) * 9.80665
    assert figures.ramp_steer("Bicycle", speed, {"Cr": rear})["understeer"] == pytest.approx(exact, rel=0.01)


def test_handling_figures_are_measures_of_a_sweep():
    table = sweep("Bicycle", {"speed": [15, 25]}, "step_steer", inputs={"delta": step(0.01, at=1)})
    assert table["yaw_gain"] == pytest.approx([n[-1] / d[-1] for n, d in map(single_track, (15, 25))])


def test_the_half_cars_known_modes():
    modes = figures.linearise("HalfCar").modes()
    assert [mode.name for mode in modes] == ["pitch", "bounce"]
    assert [mode.pole for mode in modes] == pytest.approx([-2.335771 + 6.708386j, -3.749943 + 8.216465j], abs=1e-6)
    # Thomson, Theory of Vibration with Applications.
    values = {"Mb": 100, "Iyy": 1600, "kf": 1200, "kr": 1300, "Lf": 4.5, "Lr": 5.5, "cf": 0, "cr": 0}
    modes = figures.linearise("HalfCar", values).modes()
    assert [2 * np.pi * mode.frequency for mode in modes] == pytest.approx([6.899, 9.051], abs=1e-3)


def test_the_frequency_response_is_the_textbooks():
    frequency = np.geomspace(0.01, 30, 20)
    response = figures.linearise("Bicycle", speed="90 km/h").frequency_response("delta", "r", frequency)
    assert response == pytest.approx(signal.freqs(*single_track(25), 2 * np.pi * frequency)[1], rel=1e-7)


def test_the_python_kind_has_no_derivatives(fmus):
    with pytest.raises(InputError, match="use the native kind"):
        figures.linearise(fmus / "python/HalfCar.fmu")


def test_the_full_vehicle_is_linearised_rolling_with_the_mean_of_bump_and_rebound():
    linear = figures.linearise("FullVehicle")
    assert {"bounce", "pitch", "roll", "front wheel hop", "rear wheel hop"} <= {mode.name for mode in linear.modes()}
    assert min(mode.damping for mode in linear.modes()) > 0
    # The default dampers have 2000 and 1700 N s/m in bump, and half as much again in rebound.
    lift = linear.C[linear.outputs.index("az"), [linear.states.index(f"SuspRate[{i}]") for i in (1, 3)]]
    assert lift == pytest.approx(-1.25 * np.array([2000, 1700]) / 1350, rel=0.02)
    assert abs(linear.frequency_response("RoadHeight", "Z", 0.01)) == pytest.approx(1, abs=0.01)


def test_ride_figures_follow_from_the_roads_spectrum():
    """On a smooth road the car is nearly linear, so each variance is an integral over the class's spectrum."""
    car = chassisfmu.configure(FullVehicle, {"sensors": "seat", "sensor.seat.place": [-1.2, 0, -0.4]})
    speed, linear = 20, figures.linearise(car, speed=20)
    found = figures.ride(car, iso8608("A", track=0), speed, stop_time=100)
    waves = np.geomspace(0.011, 2.83, 1500)
    frequency, density = speed * waves, 16e-6 * (0.1 / waves) ** 2
    delays = [1, 1, *[np.exp(-2j * np.pi * 2.7 * waves)] * 2]

    def rms(output, weight=1):
        parts = (linear.frequency_response(f"RoadHeight[{i}]", output, frequency) * d for i, d in enumerate(delays, 1))
        return np.sqrt(np.trapezoid(np.abs(weight * sum(parts)) ** 2 * density, waves))

    assert found["comfort"] == pytest.approx(rms("az", figures.weighting("Wk", frequency)), rel=0.08)
    at_seat = rms("sensor.seat.az", figures.weighting("Wk", frequency))
    fore_and_aft = rms("sensor.seat.ax", figures.weighting("Wd", frequency))
    assert found["comfort_at_seat"] == pytest.approx(at_seat, rel=0.08)
    added = found["total_comfort_at_seat"] ** 2 - found["comfort_at_seat"] ** 2
    assert np.sqrt(added) == pytest.approx(fore_and_aft, rel=0.15)
    assert found["tire_load"] == pytest.approx(rms("TireFz[3]") / (2943 + 38 * 9.81), rel=0.08)
    assert found["travel"] == pytest.approx(max(rms("SuspTravel[1]"), rms("SuspTravel[3]")), rel=0.08)
    assert found["lateral_comfort"] == pytest.approx(0, abs=1e-9)


def test_the_command_prints_the_known_figures(capsys):
    assert main(["figures", "Bicycle", "--speed", "20", "--response", "delta", "r"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "yaw 0.549 0.802" in printed  # poles at -2.76587 ± 2.05941j
    assert "steady gain per wheel angle 4.90 1/s" in printed
    assert "r per delta [rad/s per rad]" in printed


def test_a_response_that_only_creeps_up_has_no_overshoot():
    time = np.linspace(0, 10, 1001)
    found = figures.step_response(time, time >= 1, 1 - np.exp(-np.maximum(time - 1, 0)))
    assert (found.overshoot, np.isnan(found.peak_time)) == (0, True)


@pytest.mark.filterwarnings("ignore:.*OutOfRange")
def test_a_parking_manoeuvre_gives_no_understeer_gradient():
    with pytest.raises(InputError, match="speed is too low"):
        figures.ramp_steer("FullVehicle", "15 km/h")


def test_a_car_that_cannot_hold_its_speed_has_no_modes():
    with pytest.raises(SimulationError, match="cannot hold this speed"):
        figures.linearise("FullVehicle", {"TireMu": 0.1, "DragArea": 2}, speed=50)
