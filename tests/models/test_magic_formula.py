"""The Magic Formula tyre against its closed forms, alone and on the car."""

import math
from math import atan, cos, sin

import numpy as np
import pytest
from tire_files import AS_PAC2002, EXAMPLE_TIRE, NO_COMBINED_SLIP, write_tire

from chassisfmu import open_fmu, simulate
from chassisfmu.errors import InputError
from chassisfmu.figures import tire_forces
from chassisfmu.modelling.configuration import configure
from chassisfmu.models import FullVehicle
from chassisfmu.models.parts import quick_maths
from chassisfmu.models.parts.magic_formula import MagicFormula
from chassisfmu.models.parts.simple_tire import SimpleTire
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.vehicle.derive.evaluators import evaluator_for
from chassisfmu.vehicle.tires.property_file import read_tire
from chassisfmu.vehicle.tires.rig import TireRig

SYMMETRIC = {"TYRESIDE": "'SYMMETRIC'", "PHX1": 0, "PVX1": 0, "RHY1": 0}
ANGLES = np.linspace(-0.6, 0.6, 1201)


@pytest.fixture
def tire(tmp_path):
    return lambda **changes: write_tire(tmp_path / "tire.tir", **changes)


@pytest.fixture(scope="module")
def part():
    """A function from a file and the part's inputs to its outputs. The tyre rolls freely, with its slips settled."""
    evaluator = Evaluator(configure(MagicFormula))

    def results(path, forward=20.0, SlipX=0.0, SlipY=0.0, **given):
        found = read_tire(path).parameters(4000)
        values = {name.removeprefix("Tire"): value for name, value in found.items() if name != "WhlRadius"}
        values |= {"radius": found["WhlRadius"], "forward": forward, "SlipX": SlipX, "SlipY": SlipY, **given}
        values = {"sideways": -abs(forward) * SlipY} | values
        slow, fast = (evaluator.results(**values, spin=forward * turns)["der(SlipX)"] for turns in (3.0, 3.1))
        spin = forward * (3 + 0.1 * slow / (slow - fast)) if forward else 0
        return evaluator.results(**values, spin=spin) | {"spin": spin}

    return results


def angle(B, C, E, x):
    return C * atan(B * x - E * (B * x - atan(B * x)))


def test_the_quick_functions_have_five_digits():
    for quick, true, points in [
        (quick_maths.atan, np.arctan, np.tan(np.linspace(-1.5707, 1.5707, 400))),
        (quick_maths.exp, np.exp, np.linspace(-2, 2, 41)),
        (quick_maths.log, np.log, np.geomspace(0.25, 4, 40)),
        (quick_maths.small_sin, np.sin, np.linspace(-0.6, 0.6, 20)),
    ]:
        assert [quick(x) for x in points.tolist()] == pytest.approx(true(points), rel=1.2e-5)


def test_one_point_of_combined_slip_by_the_textbook_s_equations():
    """Pacejka, Tire and Vehicle Dynamics, 3rd edition, section 4.3.2, with the example's coefficients."""
    Fz, dfz, kappa, alpha, gamma = 5000, 0.25, -0.06, math.tan(0.05), sin(0.04)
    Dx, Kx = (1.1 - 0.09 * dfz) * (1 - 0.04**2) * Fz, Fz * (20 + 2 * dfz) * math.exp(0.1 * dfz)
    Fx0 = Dx * sin(angle(Kx / 1.55 / Dx, 1.55, (0.25 + 0.1 * dfz) * 1.05, kappa + 0.0002)) - 0.001 * Fz
    B = 14 * cos(atan(12 * kappa))
    Fx = Fx0 * cos(angle(B, 1, -0.3, alpha + 0.001)) / cos(angle(B, 1, -0.3, 0.001))

    def lateral(gamma):
        D, K = (1 - 0.1 * dfz) * (1 - 1.5 * gamma**2) * Fz, -19.7 * 4000 * (1 - 0.3 * gamma) * sin(2 * atan(Fz / 8000))
        lift = Fz * (-0.3 - 0.2 * dfz) * gamma
        SH, SV = 0.001 + 0.0005 * dfz + (Fz * (-0.86 - 0.15 * dfz) * gamma - lift) / K, 0.005 * Fz + lift
        E = (-0.3 - 0.2 * dfz) * (1 - (0.05 - 2 * gamma))
        return D * sin(angle(K / 1.4 / D, 1.4, E, alpha + SH)) + SV, D, K, SH + SV / K

    Fy0, Dy, Ky, shift = lateral(gamma)
    B = 13 * cos(atan(10 * (alpha - 0.002)))
    Gy = cos(angle(B, 1, 0.1, kappa + 0.002)) / cos(angle(B, 1, 0.1, 0.002))
    Fy = Gy * Fy0 + Dy * (0.02 - 0.2 * gamma) * cos(atan(25 * alpha)) * sin(1.9 * atan(12 * kappa))

    B, shifted = 11 - 1.5 * dfz, alpha + 0.001 + 0.15 * gamma
    E = -1.5 * (1 + 0.1 * 2 / math.pi * atan(B * 1.2 * shifted))
    trail = 0.328 * Fz / 4000 * (0.09 - 0.005 * dfz) * cos(angle(B, 1.2, E, math.hypot(shifted, Kx / Ky * kappa)))
    residual = 0.328 * Fz * (0.001 - 0.15 * gamma) * cos(atan(20 * math.hypot(alpha + shift, Kx / Ky * kappa)))
    Mz = (residual - trail * Gy * lateral(0)[0]) * cos(0.05) + 0.328 * (0.005 + 0.03 * Fy / 4000) * Fx
    Mx = 0.328 * Fz * (0.001 - 0.5 * 0.04 + 0.06 * Fy / 4000)
    My = -0.328 * 4000 * (0.01 + 0.0013 * 2 + 0.00005 * 2**4) * 1.25**0.9

    found = tire_forces(EXAMPLE_TIRE, load=Fz, slip_ratio=kappa, slip_angle=0.05, inclination=0.04, speed=2 * 16.7)
    assert [found.Fx, found.Fy, found.Mx, found["My"]] == pytest.approx([Fx, Fy, Mx, My], rel=2e-5)
    assert found.Mz == pytest.approx(Mz, abs=0.3)  # files mean the arc tangent of the book's equivalent slip


@pytest.mark.parametrize("version", [{}, AS_PAC2002])
def test_the_parameters_are_the_curves_slopes_and_peak(tire, version):
    own = read_tire(tire(**SYMMETRIC | version)).parameters(4000, nominal_load=3000)
    other = {"TireCx": 5e4, "TireCy": 7e4, "TireCamberStiffness": 900, "TireMu": 0.6, "TireTrail": 0.05}
    for values in (own, own | other | {"TireRollRes": 0.02}):
        rig, small = TireRig(values), 1e-7
        assert rig.forces(3000, slip_ratio=small).Fx / small == pytest.approx(values["TireCx"])
        steered = rig.forces(3000, slip_angle=small)
        assert [-steered.Fy / small, -steered.Mz / steered.Fy] == pytest.approx([values["TireCy"], values["TireTrail"]])
        assert -rig.forces(3000, inclination=small).Fy / small == pytest.approx(values["TireCamberStiffness"])
        assert rig.forces(3000, slip_angle=ANGLES).Fy.max() / 3000 == pytest.approx(values["TireMu"], rel=1e-4)
        assert -steered.My / values["WhlRadius"] / 3000 == pytest.approx(values["TireRollRes"])


def test_scale_factors_and_pressure(tire):
    path = tire(**SYMMETRIC, LFZO=0.5, LKY=1.2, LMUY=0.7, LTR=2)
    found = tire_forces(path, 2000, slip_angle=np.append(ANGLES, 1e-7), pressure="3 bar")
    stiffness = 1.2 * 19.7 * 2000 * (1 + 0.4 / 4) * sin(2 * atan(1 / 2 / 1.25))
    assert -found.Fy[-1] / 1e-7 == pytest.approx(stiffness, rel=2e-5)
    assert found.Fy.max() == pytest.approx(0.7 * 2000 * (1 - 0.12 / 4 - 0.25 / 16), rel=1e-4)
    assert -found.Mz[-1] / found.Fy[-1] == pytest.approx(2 * 0.09 * 0.328 * (1 - 0.6 / 4) / 2)  # per FNOMIN, not LFZO


def test_a_curvature_above_one_does_not_turn_the_force_round(tire):
    assert (tire_forces(tire(PEY1=3), slip_angle=np.linspace(0.01, 1.5, 50)).Fy < 0).all()


def test_a_file_of_pure_slip_keeps_its_curves_and_gets_a_friction_ellipse(tire):
    pure = tire(**NO_COMBINED_SLIP, PDX1=1)
    assert tire_forces(pure, slip_ratio=-1).Fy == pytest.approx(tire_forces(pure).Fy, abs=0.1)
    grid = tire_forces(pure, slip_ratio=ANGLES[::10, None], slip_angle=ANGLES[::10])
    assert 1 < np.hypot(grid.Fx, grid.Fy).max() / 4000 < 1.08
    locked = tire_forces(pure, slip_ratio=-1, slip_angle=0.2)
    assert locked.Fy / locked.Fx == pytest.approx(math.tan(0.2), abs=0.07)  # against the sliding


def test_the_other_side_and_reversing_are_mirror_images(part, tire):
    names = ("Fx", "Fy", "Mx", "My", "Mz")
    left = part(EXAMPLE_TIRE, side=-1, SlipX=0.03, SlipY=0.05, inclination=0.02)
    left = np.array([left[name] for name in names])
    measured = tire_forces(EXAMPLE_TIRE, 4000, 0.03, atan(0.05), 0.02, speed=20)
    assert left * [1, -1, 1, -1, -1] == pytest.approx([measured[name] for name in names])
    for path, given, signs in [
        (EXAMPLE_TIRE, {"side": 1, "SlipX": 0.03, "SlipY": -0.05, "inclination": -0.02}, [1, -1, -1, 1, -1]),
        (EXAMPLE_TIRE, {"forward": -20, "SlipX": -0.03, "SlipY": 0.05, "inclination": 0.02}, [-1, 1, 1, -1, -1]),
        (tire(TYRESIDE="'RIGHT'"), {"side": 1, "SlipX": 0.03, "SlipY": 0.05, "inclination": 0.02}, [1] * 5),
    ]:
        found = part(path, **given)
        assert [found[name] for name in names] == pytest.approx(left * signs)


def test_the_road_s_grip_scales_the_whole_friction_ellipse_and_not_the_stiffness(part, tire):
    path, slips = tire(**SYMMETRIC), {"SlipX": ANGLES[::4, None], "SlipY": ANGLES[::4]}
    dry, wet, none = (part(path, grip=grip, **slips) for grip in (1, 0.3, 0))
    assert np.hypot(wet["Fx"], wet["Fy"]).max() == pytest.approx(0.3 * np.hypot(dry["Fx"], dry["Fy"]).max(), rel=0.01)
    assert part(path, grip=0.3, SlipY=1e-7)["Fy"] == pytest.approx(19.7 * 4000 * 0.8 * 1e-7, rel=2e-5)
    assert not np.any([none["Fx"], none["Fy"], none["Mz"]])


@pytest.mark.parametrize("factor", [0.1, 0.6, 1.5])
@pytest.mark.parametrize("changes", [None, {}, AS_PAC2002, NO_COMBINED_SLIP], ids=["simple", "6.1", "2002", "pure"])
def test_the_tyre_s_friction_and_the_road_s_act_alike(tire, changes, factor):
    values = {"Mu": 0.9}
    if changes is not None:
        found = read_tire(tire(**changes, LMUY=0.9)).parameters(4000)
        values = {name.removeprefix("Tire"): value for name, value in found.items() if name != "WhlRadius"}
    evaluator = evaluator_for(configure(SimpleTire if changes is None else MagicFormula))
    chance = np.random.default_rng(1)
    values |= {name: chance.normal(0, 0.03, 200) for name in ("SlipX", "SlipY", "inclination", "compression")}
    values |= {"forward": np.geomspace(0.01, 50, 200), "spin": np.geomspace(0.03, 170, 200), "sideways": 0.3}
    by_road, by_tire = evaluator.results(**values, grip=factor), evaluator.results(**values | {"Mu": 0.9 * factor})
    for name in ("Fx", "Fy", "Mx", "Mz", "rolling_torque", "der(SlipX)", "der(SlipY)"):
        assert by_tire[name] == pytest.approx(by_road[name], rel=1e-6, abs=1e-6), name


def test_on_ice_camber_thrust_keeps_its_slope_and_stays_within_the_friction(part, tire):
    path = tire(**SYMMETRIC)
    assert part(path, grip=0.1, inclination=1e-7)["Fy"] == pytest.approx(0.86 * 4000 * 1e-7, rel=1e-4)
    assert part(path, grip=0.1, inclination=0.2, SlipY=ANGLES)["Fy"].max() < 0.1 * 4000 * 1.01


def test_radius_relaxation_and_load_follow_the_compression(part, tire):
    found = part(EXAMPLE_TIRE, forward=33.4, compression=2000 / 230e3, sideways=-1.0)
    assert found["Fz"] == pytest.approx(6000)
    assert 33.4 / found["spin"] == pytest.approx(0.328 * 1.0024 - 4000 / 230e3 * (0.25 * atan(12) + 0.06 * 1.5))
    assert 1 / found["der(SlipY)"] == pytest.approx(19.7 * 4000 * sin(2 * atan(0.75)) / (126e3 * 1.05), rel=2e-5)
    found = part(tire(**AS_PAC2002), compression=2000 / 230e3, sideways=-1.0)
    assert 1 / found["der(SlipY)"] == pytest.approx(2 * sin(2 * atan(0.75)) * 0.328)
    assert part(EXAMPLE_TIRE, compression=0.01, Pressure=300e3)["Fz"] == pytest.approx(4000 + 2300 * (1 + 0.75 / 4))


def test_no_force_at_rest_or_in_the_air(part):
    resting, flying = part(EXAMPLE_TIRE, forward=0, inclination=0.05), part(EXAMPLE_TIRE, compression=-0.1, SlipY=0.1)
    assert not any(found[name] for found in (resting, flying) for name in ("Fx", "Fy", "Mz", "My"))
    assert np.isfinite(list(flying.values())).all()


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"slip_angle": [0, 5]}, "slip_angle: is in radians"),
        ({"load": -4000}, "load: must not be negative"),
        ({"load": "4 m"}, "load: the unit"),
        ({"load": [1, 2], "slip_ratio": [0, 0, 0]}, "do not broadcast"),
    ],
)
def test_wrong_conditions_are_named(conditions, message):
    with pytest.raises(InputError, match=message):
        tire_forces(EXAMPLE_TIRE, **conditions)


MASS = 1350 + 2 * (42 + 38)


@pytest.fixture(scope="module")
def car(tmp_path_factory):
    """MF 6.1 at the front, and at the rear a PAC2002 tyre with a long, lightly damped carcass."""
    rear = write_tire(tmp_path_factory.mktemp("tire") / "rear.tir", **AS_PAC2002 | {"PTX1": 2.2, "QSY3": 0, "QSY4": 0})
    axles = [read_tire(EXAMPLE_TIRE).parameters(4090), read_tire(rear).parameters(3315)]
    values = {name: np.stack([axle[name] for axle in axles], axis=-1) for name in axles[0]}
    return open_fmu(configure(FullVehicle, values | {"tire": "magic_formula", "DragArea": 0}))


def test_the_car_parks_on_a_hill_and_on_the_flat(car):
    flat = simulate(car, 1, 0.1)
    assert max(np.abs(flat[name]).max() for name in ("X", "Y", "psi", "TireFx", "TireFy")) < 1e-9
    hill = simulate(car, 8, 1, inputs={"BrkTrq": 2000, "RoadSlopeX": 0.2, "RoadSlopeY": 0.2})
    assert max(abs(hill[name][-1] - hill[name][-2]) for name in ("X", "Y")) < 1e-6


@pytest.mark.parametrize("torque", [200, -200])
def test_the_car_pulls_away_and_reverses_straight_by_newtons_law(car, torque):
    result = simulate(car, 4, 0.01, {"TireRollRes": 0}, {"DrvTrq": torque})
    loaded = 0.328 - result["TireFz"][-1] / 230e3
    assert result["ax"][-1] == pytest.approx((torque / loaded).sum() / (MASS + 4 * 1.2 / 0.316**2), rel=5e-3)
    assert np.abs(result["Y"]).max() < 1e-9  # the mirrored tyres' ply steer cancels


def test_the_car_slides_to_a_halt_and_stays_there(car):
    result = simulate(car, 9, 0.01, {"vx0": 20, "TireRelaxX": 0.72, "TireCz": 50, "TireKz": 175e3}, {"BrkTrq": 4000})
    sliding = tire_forces(EXAMPLE_TIRE, result["TireFz"][150], slip_ratio=-1).Fx
    assert result["TireFx"][150] == pytest.approx(sliding, rel=0.01)
    assert np.abs(result["vx"][-100:]).max() < 1e-3
