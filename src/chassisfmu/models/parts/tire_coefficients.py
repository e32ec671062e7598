"""The coefficients of the Magic Formula, under the names of MF 6.1's tyre property files, in SI."""

import math
from collections.abc import Iterable, Mapping
from types import SimpleNamespace
from typing import NamedTuple

from chassisfmu.modelling import Scalar


def _numbered(**counts: int) -> list[str]:
    return [f"{stem}{number}" for stem, count in counts.items() for number in range(1, count + 1)]


class Range(NamedTuple):
    """The keys of the least and the most that a fit was made for, and their values where a file has none."""

    keys: tuple[str, str]
    unit: str
    widest: tuple[float, float]


RANGES = {
    "load": Range(("FZMIN", "FZMAX"), "N", (0.0, 1e9)),
    "slip ratio": Range(("KPUMIN", "KPUMAX"), "1", (-1e9, 1e9)),
    "slip angle": Range(("ALPMIN", "ALPMAX"), "rad", (-math.pi / 2, math.pi / 2)),
    "inclination": Range(("CAMMIN", "CAMMAX"), "rad", (-1.0, 1.0)),
    "pressure": Range(("PRESMIN", "PRESMAX"), "Pa", (0.0, 1e9)),
}
# The unit of each that has one.
QUANTITIES = {
    "FNOMIN": "N",
    "UNLOADED_RADIUS": "m",
    "LONGVL": "m/s",
    "NOMPRES": "Pa",
    "INFLPRES": "Pa",
    "VERTICAL_STIFFNESS": "N/m",
    "LONGITUDINAL_STIFFNESS": "N/m",
    "LATERAL_STIFFNESS": "N/m",
    **{end: rule.unit for rule in RANGES.values() for end in rule.keys},
}
SCALE_FACTORS = [
    *("LFZO", "LCX", "LMUX", "LEX", "LKX", "LHX", "LVX", "LGAX", "LCY", "LMUY", "LEY", "LKY", "LHY", "LVY", "LGAY"),
    *("LKYC", "LKZC", "LTR", "LRES", "LGAZ", "LXAL", "LYKA", "LVYKA", "LS", "LMX", "LVMX", "LMY", "LSGKP", "LSGAL"),
]
_LONGITUDINAL = _numbered(PCX=1, PDX=3, PEX=4, PKX=3, PHX=2, PVX=2, PPX=4, RBX=3, RCX=1, REX=2, RHX=1)
_LATERAL = _numbered(PCY=1, PDY=3, PEY=5, PKY=7, PHY=3, PVY=4, PPY=5, RBY=4, RCY=1, REY=2, RHY=2, RVY=6)
_ALIGNING = [*_numbered(QBZ=6, QCZ=1, QDZ=4, QEZ=5, QHZ=4, PPZ=2, SSZ=4), "QBZ9", "QBZ10"]
_RESIDUAL = [f"QDZ{number}" for number in range(6, 12)]
_OVERTURNING_AND_ROLLING = _numbered(QSX=14, PPMX=1, QSY=8)
_RELAXATION = _numbered(PTX=3, PTY=2, PCFX=3, PCFY=3)
_RADIUS = ["BREFF", "DREFF", "FREFF", "Q_V1", "Q_FZ2", "PFZ1"]

# What a file may hold, with the value that leaves it out of the formula.
NEUTRAL: dict[str, float] = {
    **dict.fromkeys(QUANTITIES, 0.0),
    **dict.fromkeys(SCALE_FACTORS, 1.0),
    **dict.fromkeys([*_LONGITUDINAL, *_LATERAL, *_ALIGNING, *_RESIDUAL, *_OVERTURNING_AND_ROLLING], 0.0),
    **dict.fromkeys([*_RELAXATION, *_RADIUS, "LMUV"], 0.0),
    **{key: end for rule in RANGES.values() for key, end in zip(rule.keys, rule.widest, strict=True)},
    "LONGVL": 16.7,
    "PKY4": 2.0,
    "QSY7": 1.0,
}
# What follows from a file's header. These are numbers too, so that one FMU can run any files on its axles.
_TRAITS = {
    "side": -1.0,  # that the tyre was measured for: -1 is left, 1 is right
    "version_6": 0.0,  # 1 for MF 6.1 and 6.2
    "estimated_x": 0.0,  # 1 if the file has no combined slip for Fx, so that RBX1, RBX2 and RCX1 are estimates
    "estimated_y": 0.0,
    "extends": 0.0,  # 1 if the formula goes on beyond the ranges of load, inclination and pressure
}
_DEFAULTS = NEUTRAL | _TRAITS


def packed(values: Mapping[str, float]) -> list[float]:
    """Return the array that the tyre takes as its parameter."""
    return [values.get(name, default) for name, default in _DEFAULTS.items()]


def side_by_side(array: Iterable[float], count: float) -> list[float]:
    """Return the coefficients of one tyre that acts as `count` of these."""
    values = vars(unpacked(array))
    return packed(values | {name: count * values[name] for name, unit in QUANTITIES.items() if unit in ("N", "N/m")})


def unpacked(array: Iterable[Scalar]) -> SimpleNamespace:
    return SimpleNamespace(**dict(zip(_DEFAULTS, array, strict=True)))
