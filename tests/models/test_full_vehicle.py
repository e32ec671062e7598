"""FullVehicle against mechanics and closed forms. tests/vehicle compares it with HalfCar and Bicycle."""

import itertools

import numpy as np
import pytest
from driver import Instance, each, error_of, run_held
from fmpy.fmi1 import FMICallException
from scipy.spatial.transform import Rotation

import chassisfmu
from chassisfmu.modelling import Output
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import FullVehicle
from chassisfmu.tracing.evaluation import Evaluator

MB, WHEEL_MASSES, LF, LR, HCG, RADIUS, G = 1350, np.array([42, 42, 38, 38]), 1.2, 1.5, 0.55, 0.31, 9.81
MASS = MB + WHEEL_MASSES.sum()
X_WHEELS, Y_WHEELS = np.array([LF, LF, -LR, -LR]), np.array([-0.78, 0.78, -0.77, 0.77])
NO_LOSSES = {"DragArea": 0, **each("TireRollRes", [0, 0])}


@pytest.fixture
def car(fmus):
    """The native kind: tests/fmi shows that the Python kind gives the same numbers."""
    return fmus / "native" / "FullVehicle.fmu"


def drive(path, seconds, inputs=(), start=(), step=0.005):
    return run_held(path, np.full(round(seconds / step), step), inputs, start)


def wheels(result, name):
    return np.array([result[f"{name}[{i}]"] for i in (1, 2, 3, 4)])


def manoeuvre(time):
    steer = 0.05 * np.sin(3 * time)
    return (
        each("StrgAng", [steer, 0.95 * steer])
        | each("DrvTrq", [0, 0, 300.0 * (time < 1), 250.0 * (time < 1)])
        | each("BrkTrq", [600.0 * (time > 2), 500.0 * (time > 2), 0, 0])
        | each("RoadHeight", [0.01 * np.sin(k * time) for k in (7, 9, 11, 13)])
    )


@pytest.mark.parametrize(
    "load", [{}, {"Mb": 1800, "lf": 1.5, "lr": 1.2}, each("RoadHeight", [583.02, 583, 583, 583.01])]
)
def test_parked_it_carries_its_weight_and_does_not_creep(fmu, load):
    result = drive(fmu("FullVehicle"), 2, start=load, step=0.1)
    assert wheels(result, "TireFz").sum(0) == pytest.approx((MASS - MB + load.get("Mb", MB)) * G, rel=1e-9)
    for name in ("X", "Y", "psi", "vx", "vz", "p", "q", "az", "WhlOmega[1]"):
        assert np.abs(result[name]).max() < 1e-9, name


def sprung_by(folder, travel, force, **values):
    """A car on this spring curve at every wheel, with a linear damper and upright wheels."""
    forces = np.zeros((len(travel), 2, 1, 1, 4))
    forces[:, :, 0, 0, 0] = np.add.outer(force, [-2000, 2000])
    axes = {"f_susp_dz_bp": travel, "f_susp_dzdot_bp": [-1, 1], "f_susp_strgdelta_bp": [0], "f_susp_axl_bp": [1]}
    tables = axes | {"f_susp_fmz": forces, "f_susp_geom": np.zeros((len(travel), 3))}
    return lambda kind: chassisfmu.build(configure(FullVehicle, tables | values), kind=kind, out=folder)[0]


SPRINGS = {
    "with stops": ([-0.06, -0.05, 0.05, 0.06, 0.1], [-10000, 2700, 4700, 8000, 60000]),
    "preloaded": ([-0.1, -0.005, 0.005, 0.08, 0.1], [-40000, 0, 3600, 5500, 20000]),
    "slack at first": ([-0.1, 0.02, 0.2], [0, 0, 9000]),
}
ROADS = [[0, 0, 0, 0], [0.1, 0, 0, 0], [0, 0, 0.25, 0], [0.5, 0.5, 0, 0], [0.3, 0, 0.3, 0], [583.15, 583, 583, 583.15]]


@pytest.mark.parametrize("spring", SPRINGS)
def test_starts_at_rest_on_a_kerb_a_slope_or_three_wheels(tmp_path, kind, spring):
    path = sprung_by(tmp_path, *SPRINGS[spring])(kind)
    for road, (mass, tire_rate) in itertools.product(ROADS, [(600, 230e3), (2200, 230e3), (1350, 1e8)]):
        with Instance(path) as vehicle:
            vehicle.start(each("RoadHeight", road) | each("TireKz", [tire_rate] * 2) | {"Mb": mass})
            loads, travels = (vehicle.get(each(name, road)) for name in ("TireFz", "SuspTravel"))
            assert loads.sum() == pytest.approx((MASS - MB + mass) * G, rel=1e-7)
            assert (
                np.abs(vehicle.get(["der(p)", "der(q)", *(f"der(SuspRate[{i}])" for i in (1, 2, 3, 4))])).max() < 1e-3
            )
            assert np.abs([*travels, *vehicle.get(["roll", "pitch"])]).max() < 0.35


def test_where_the_travel_breakpoints_lie_does_not_matter(tmp_path):
    inputs, results = manoeuvre(np.arange(600) * 0.005), []
    for travel in (np.array([-0.2, 0, 0.2]), np.array([-0.2, 0.15, 0.2])):
        results.append(drive(sprung_by(tmp_path, travel, 3300 + 3e4 * travel)("native"), 3, inputs, {"vx0": 20}))
    for name, values in results[0].items():
        assert values == pytest.approx(results[1][name], rel=1e-6, abs=1e-6), name


def test_steering_all_wheels_alike_crabs(tmp_path):
    path = sprung_by(tmp_path, *SPRINGS["with stops"], StrgEnByAxl=[1, 1])("native")
    result = drive(path, 5, each("StrgAng", [0.05] * 4), NO_LOSSES | {"vx0": 5})
    assert (result["beta"][-1], result["r"][-1]) == pytest.approx((0.05, 0), abs=1e-4)


def test_the_brakes_hold_against_the_engine(car):
    result = drive(car, 60, each("BrkTrq", [1000, 1000, 0, 0]) | each("DrvTrq", [0, 0, 300, 300]), step=0.1)
    assert abs(result["X"][-1]) < 0.02
    assert abs(result["X"][-1] - result["X"][100]) < 1e-6


@pytest.mark.parametrize("torque", [300, -300])
def test_pulls_away_and_reverses_by_newtons_law(car, torque):
    result = drive(car, 4, each("DrvTrq", [0, 0, torque, torque]), NO_LOSSES)
    acceleration = 2 * torque / RADIUS / (MASS + 4 * 1.2 / RADIUS**2)
    assert result["vx"][-1] == pytest.approx(4 * acceleration, rel=5e-3)
    assert result["ax"][400:] == pytest.approx(acceleration, rel=1e-2)


def test_coasts_down_against_drag_and_rolling_resistance(car):
    result = drive(car, 3, start={"vx0": 30})
    resistance = 0.5 * 1.2 * 0.65 * result["vx"][-1] ** 2 + 0.012 * MASS * G
    assert result["ax"][-1] == pytest.approx(-resistance / (MASS + 4 * 1.2 / RADIUS**2), rel=1e-2)


def test_locks_its_wheels_dives_and_stops_without_chatter(car):
    result = drive(car, 9, each("BrkTrq", [4000] * 4), {"vx0": 20, "DragArea": 0, **each("TireMuLoad", [0, 0])})
    sliding = slice(300, 340)
    stretched = 80e3 / 4000 / 1.4
    friction = np.sin(1.4 * np.arctan(stretched + 0.2 * (stretched - np.arctan(stretched))))
    assert np.abs(wheels(result, "WhlOmega")[:, sliding]).max() < 1e-6
    assert result["ax"][sliding] == pytest.approx(-friction * G, rel=2e-2)
    assert result["pitch"][sliding].max() < -0.01
    assert result["X"][-1] == pytest.approx(20**2 / (2 * friction * G), rel=3e-2)
    assert result["X"].max() - result["X"][-1] < 0.1
    assert abs(result["vx"][-1]) < 1e-4
    # It rocks on its springs, a few times a second; chatter would reverse at every step.
    assert np.count_nonzero(np.diff(np.sign(result["ax"][600:1000]))) < 20


def test_leans_out_of_a_bend(car):
    result = drive(car, 4, each("StrgAng", [0.03, 0.03]), {"vx0": 20})
    assert result["r"][-1] > 0.1 and result["Y"][-1] > 10
    assert result["roll"][-1] < -0.02
    assert result["TireFz[1]"][-1] > 1.3 * result["TireFz[2]"][-1]


def test_lifts_a_wheel_and_lands_it(car):
    time = np.arange(800) * 0.005
    result = drive(car, 4, {"RoadHeight[1]": np.interp(time, [0.5, 0.52, 0.7, 1.2], [0, -0.3, -0.3, 0])}, {"vx0": 10})
    assert not result["TireFz[1]"][105:140].any() and not result["TireFy[1]"][105:140].any()
    assert wheels(result, "TireFz").min() == 0
    assert result["TireFz[1]"][-1] == pytest.approx((MB * LR / (LF + LR) / 2 + 42) * G, rel=1e-2)
    assert np.isfinite(list(result.values())).all()


def test_tyre_forces_stay_inside_the_friction_circle(car):
    inputs = each("StrgAng", [0.3, 0.3]) | each("BrkTrq", [900, 900, 300, 300])
    result = drive(car, 1.5, inputs, {"vx0": 25, **each("TireMu", [0.6, 0.6]), **each("TireMuLoad", [0, 0])})
    use = np.hypot(wheels(result, "TireFx"), wheels(result, "TireFy")) / wheels(result, "TireFz")
    assert 0.595 < use.max() <= 0.6 + 1e-12


def test_in_free_flight_it_keeps_its_momenta(car):
    """With the road taken away, only gravity acts from outside; the inertia of the wheels' spin is made negligible."""
    time = np.arange(260) * 0.005
    road = each("RoadHeight", [np.where(time < 1, bump * (time > 0.9), -100) for bump in (0.08, 0, 0.03, 0)])
    start = NO_LOSSES | {"vx0": 15}
    result = drive(car, 1.3, road | each("StrgAng", [0.06, 0.06]), start)
    momenta = []
    for n in (205, 230, 259):
        at = {name: values[n] for name, values in result.items()}
        turn = Rotation.from_euler("ZYX", [at["psi"], at["pitch"], at["roll"]])
        velocity, spin = np.array([at["vx"], at["vy"], at["vz"]]), np.array([at["p"], at["q"], at["r"]])
        places = np.c_[np.r_[0, X_WHEELS], np.r_[0, Y_WHEELS], np.r_[0, HCG - RADIUS - wheels(at, "SuspTravel")]]
        velocities = velocity + np.cross(spin, places) - np.outer(np.r_[0, wheels(at, "SuspRate")], [0, 0, 1])
        masses = np.r_[MB, WHEEL_MASSES]
        angular = [550, 2200, 2300] * spin + masses @ np.cross(places - masses @ places / MASS, velocities)
        momenta.append([*turn.apply(masses @ velocities) - [0, 0, MASS * G * at["time"]], *turn.apply(angular)])
    assert np.abs(momenta[0]).min() > 10
    assert np.ptp(momenta, axis=0) == pytest.approx(0, abs=0.01)


def test_mirrors_left_and_right_exactly(fmu):
    inputs = manoeuvre(np.arange(300) * 0.01)
    partner = {"1": "2", "2": "1", "3": "4", "4": "3"}

    def mirrored(signals):
        odd = {"StrgAng", "WhlSteer", "TireFy", "TireSlipY", "Y", "WhlY", "roll", "psi", "vy", "p", "r", "ay", "beta"}
        odd |= {"TireMz", "WhlSlipAngle"}
        return {
            name.translate(str.maketrans(partner)): -np.asarray(values) if name.split("[")[0] in odd else values
            for name, values in signals.items()
        }

    start = {"vx0": 20, "AntiSwayEnByAxl[1]": True, "AntiSwayTrsK[1]": 600}
    one, other = (drive(fmu("FullVehicle"), 3, signals, start, 0.01) for signals in (inputs, mirrored(inputs)))
    for name, values in mirrored(other).items():
        assert values == pytest.approx(one[name], rel=1e-12, abs=1e-12), name


@pytest.mark.parametrize("speed", [0, 25])
def test_the_communication_step_does_not_matter(car, speed):
    inputs = {name: np.broadcast_to(values, 60) for name, values in manoeuvre(np.arange(60) * 0.05).items()}
    coarse = drive(car, 3, inputs, {"vx0": speed}, 0.05)
    fine = drive(car, 3, {name: np.repeat(values, 500) for name, values in inputs.items()}, {"vx0": speed}, 1e-4)
    for name, values in coarse.items():
        assert error_of(values, fine[name][499::500]) < 1e-3, name


def test_a_subclass_sets_and_reads_the_parts_variables_by_the_fmus_names():
    class OnWetRoad(FullVehicle):
        TireMu = 0.8
        power = Output("W", "Power of the front left tyre's force")

        def equations(self):
            super().equations()
            self.power = self.TireFx[1] * self.vx

    results = Evaluator(configure(OnWetRoad, {"TireShape": 1, "TireMuLoad": 0})).results(vx=20, TireSlipX=-1)
    assert results["power"] == pytest.approx(-0.8 * results["TireFz[1]"] * 20, rel=1e-3)


@pytest.mark.parametrize(
    ("names", "message"), [("seat 2nd", "'2nd': a name starts with a letter"), ("a a", "twice"), (["a"], "one text")]
)
def test_sensors_need_names_that_an_fmu_can_have(names, message):
    with pytest.raises(chassisfmu.InputError, match=message):
        configure(FullVehicle, {"sensors": names})


def test_steering_lifts_the_side_that_its_table_says():
    lift = {"f_strg_dz_bp": [0], "f_strg_delta_bp": [-1, 1], "f_strg_axl_bp": [1], "f_strg_force": [1500, -1500]}
    plain, lifted = (Evaluator(configure(FullVehicle, tables)).results(StrgAng=0.1) for tables in ({}, lift))
    assert lifted["der(p)"] - plain["der(p)"] == pytest.approx(-150 * 1.56 / 550, rel=0.03)
    assert lifted["az"] == pytest.approx(plain["az"])


def test_a_suspension_that_cannot_carry_the_body_is_an_error(tmp_path, kind, capfd):
    tables = configure(FullVehicle).tables
    limp = configure(FullVehicle, tables | {"f_susp_fmz": 0 * tables["f_susp_fmz"]})
    (path,) = chassisfmu.build(limp, kind=kind, out=tmp_path)
    with Instance(path) as vehicle, pytest.raises(FMICallException, match="fmi2ExitInitializationMode"):
        vehicle.start()
    assert "has no valid start" in "".join(capfd.readouterr())
