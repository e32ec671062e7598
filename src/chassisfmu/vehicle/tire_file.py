"""From a tyre property file to the parameters of the Magic Formula tyre."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from chassisfmu.errors import InputError, suggestion
from chassisfmu.files.tir import TirFile
from chassisfmu.models.parts.tire_coefficients import NEUTRAL, QUANTITIES, RANGES, SCALE_FACTORS, packed, unpacked
from chassisfmu.models.parts.tire_formula import Formula

_VERSIONS = {5: "PAC2002", 6: "MF 5.2", 21: "MF 5.2", 61: "MF 6.1", 62: "MF 6.2"}  # by FITTYP
_SUPPORTED = "PAC2002 and MF 5.2, 6.1 and 6.2 are read (FITTYP 5, 6, 21, 61 or 62)"
_SIDES = {"LEFT": -1.0, "RIGHT": 1.0, "SYMMETRIC": -1.0, "UNKNOWN": -1.0, "": -1.0}

# The unit and neutral value of all that is read. The last few end here, and do not reach the formula.
_UNITS = QUANTITIES | {"VERTICAL_DAMPING": "N.s/m"}
_NEUTRAL = NEUTRAL | {"VERTICAL_DAMPING": 0.0, "Q_RE0": 1.0, "LCZ": 1.0, "LIP": 1.0}
_OTHER_NAMES = {
    "IP": "INFLPRES",
    "IP_NOM": "NOMPRES",
    "LKG": "LKYC",
    "QPX1": "PPMX1",
    "QPZ1": "PPZ1",
    "QPZ2": "PPZ2",
    "QPFZ1": "PFZ1",
    "QRE0": "Q_RE0",
    "QV1": "Q_V1",
    "QFZ2": "Q_FZ2",
}
_REQUIRED = ("FNOMIN", "UNLOADED_RADIUS", "PCX1", "PDX1", "PKX1", "PCY1", "PDY1", "PKY1", "PKY2")
_NOT_ZERO = (*_REQUIRED, "LFZO", "LCX", "LMUX", "LKX", "LCY", "LMUY", "LKY", "LCZ", "LIP")
_ZERO_MEANS_ABSENT = ("LONGVL", "FZMAX", "PRESMAX", "PKY4", "Q_RE0")
# Wide limits, which catch a wrong unit.
_LIMITS = {"FNOMIN": (1, 1e7), "UNLOADED_RADIUS": (0.01, 10), "LFZO": (0.01, 100), "LONGVL": (0.01, 200)}
_LARGEST = 1e10
_PRESSURE_REACH = 4  # A pressure this many times above or below the nominal one is in another unit.
_ONLY_IN_5 = ("PHY3", "LGAX", "LGAY", "LGAZ")
_ASYMMETRIES = (
    *("PEY3", "PHY1", "PHY2", "PVY1", "PVY2", "RHX1", "RBY3", "RVY1", "RVY2", "QSX1"),
    *("QBZ4", "QDZ3", "QDZ6", "QDZ7", "QEZ4", "QHZ1", "QHZ2", "SSZ1"),
)
_PRESSURE_EFFECTS = [name for name in NEUTRAL if name.startswith("PP") or name in ("PFZ1", "QSY8", "PCFX3", "PCFY3")]
_FORMULA_SECTIONS = re.compile(r"(SCALING|LONGITUDINAL|LATERAL|ALIGNING|OVERTURNING|ROLLING)_COEFFICIENTS")
# Turn slip, the belt's mass and low-speed damping, which every file lists and the manual says are left out.
_LEFT_OUT = ("LMP", "LGYR", "QTZ1", "MBELT", "PTX4", "PTY3")

# A parameter, the coefficients that speak of it, and a curve for it to scale if the file has none of them.
_STAND_INS = {
    "WhlRadius": (("VERTICAL_STIFFNESS",), {}),
    "TireKz": (("VERTICAL_STIFFNESS",), {"VERTICAL_STIFFNESS": 1e10}),
    "TireCz": (("VERTICAL_DAMPING",), {}),
    "TireCamberStiffness": (("PHY3", "PVY3", "PVY4", "PKY6", "PKY7"), {"PVY3": -1.0, "PKY6": -1.0}),
    "TireTrail": (("QDZ1",), {"QDZ1": 0.1, "QBZ1": 10.0, "QCZ1": 1.2}),
    "TireRollRes": (("QSY1", "QSY3", "QSY4"), {"QSY1": 0.01, "QSY7": 1.0}),
    "TireRelaxX": (("PTX1", "LONGITUDINAL_STIFFNESS"), {}),
    "TireRelaxY": (("PTY1", "LATERAL_STIFFNESS"), {}),
}


@dataclass(frozen=True)
class TireFile:
    """A tyre as its file describes it. `values` are in SI, under MF 6.1's names."""

    path: Path
    version: str
    values: Mapping[str, float]
    unstated: tuple[str, ...]  # the parameters that the file says nothing of
    remarks: tuple[str, ...]

    @property
    def nominal_load(self) -> float:
        return self.values["FNOMIN"] * self.values["LFZO"]

    def parameters(self, static_load: float, nominal_load: float | None = None) -> dict[str, float | list[float]]:
        """Return FullVehicle's parameters for one axle, with which its tyres are just as the file says."""
        c, load = unpacked(packed(self.values)), nominal_load or self.nominal_load
        standing, nominal = Formula(c, static_load, c.INFLPRES), Formula(c, load, c.INFLPRES)
        radius = c.UNLOADED_RADIUS * self.values["Q_RE0"] - standing.deflection()
        if not radius > c.UNLOADED_RADIUS / 2:
            raise InputError(f"{self.path}: a load of {static_load:.0f} N presses this tyre flat")
        relax_x, relax_y = nominal.relaxation_lengths()
        found = {
            "WhlRadius": radius,
            "TireKz": standing.vertical_rate(),
            "TireCz": self.values["VERTICAL_DAMPING"],
            "TireFzNom": load,
            "TireCx": nominal.Fz * nominal.slip_stiffness(),
            "TireCy": -nominal.Fz * nominal.cornering_stiffness(),
            "TireCamberStiffness": -nominal.Fz * nominal.camber_stiffness(),
            "TireMu": abs(nominal.lateral_friction()),
            "TireRelaxX": relax_x,
            "TireRelaxY": relax_y,
            "TireTrail": nominal.peak_trail(),
            "TireRollRes": nominal.rolling_torque(0.0, c.LONGVL) / (radius * load),
            "TirePressure": c.INFLPRES,
        }
        stated = {name: float(value) for name, value in found.items() if name not in self.unstated}
        return {**stated, "TireCoefficients": packed(self.values)}


def read_tire(
    path: Path | str,
    pressure: float | None = None,
    coefficients: Mapping[str, float] | None = None,
    beyond_ranges: str | None = None,
) -> TireFile:
    """Read a .tir file. `pressure` (Pa) and `coefficients` (by name, in SI) go before the file's."""
    file = TirFile(Path(path))
    version = _version(file)
    given = _given_values(file, coefficients or {})
    _check_values(file, given)
    values = _NEUTRAL | given
    _adopt_version(values, given, version)
    _adopt_side(file, values)
    _adopt_ranges(file, values, beyond_ranges)
    _adopt_pressure(file, values, pressure, beyond_ranges)

    unstated = [name for name, (sources, _) in _STAND_INS.items() if not any(values[key] for key in sources)]
    for name in unstated:
        values.update(_STAND_INS[name][1])
    _check_curves(file, values)
    remarks = _estimate_combined_slip(values) + _unused_coefficients(file)
    return TireFile(file.path, version, values, tuple(unstated), tuple(remarks))


def _version(file: TirFile) -> str:
    fit_type, form = file.number("FITTYP"), file.word("PROPERTY_FILE_FORMAT")
    if form not in ("", "USER", "PAC2002", "MF_05", "MF-TYRE", "MF_TYRE", "MFTYRE", "SWIFT-TYRE"):
        raise InputError(f"{file.place('PROPERTY_FILE_FORMAT')}: the format is {form[:40]}; only {_SUPPORTED}")
    if fit_type is None and form in ("PAC2002", "MF_05"):
        return "PAC2002"
    if fit_type is None:
        raise InputError(
            f"{file.path}: has no FITTYP under [MODEL], which says what its coefficients mean; {_SUPPORTED}"
        )
    if fit_type not in _VERSIONS:
        raise InputError(f"{file.place('FITTYP')}: FITTYP is {fit_type:g}; only {_SUPPORTED}")
    return _VERSIONS[int(fit_type)]


def _given_values(file: TirFile, coefficients: Mapping[str, float]) -> dict[str, float]:
    given: dict[str, float] = {}
    for key in (*_NEUTRAL, *_OTHER_NAMES):
        name = _OTHER_NAMES.get(key, key)
        value = file.number(key, _UNITS.get(name, "1"))
        if value is not None and given.setdefault(name, value) != value:
            raise InputError(f"{file.place(key)}: {key} is another name for {name}, whose value differs; delete one")
    for key, value in coefficients.items():
        name = _OTHER_NAMES.get(key.upper(), key.upper())
        if name not in _NEUTRAL:
            raise InputError(f"coefficients.{key} is unknown; {suggestion(key, _NEUTRAL)}")
        given[name] = float(value)
        file.entries.pop(name, None)  # so that no message blames the file's line
    return {name: value for name, value in given.items() if value or name not in _ZERO_MEANS_ABSENT}


def _check_values(file: TirFile, given: Mapping[str, float]) -> None:
    missing = [name for name in _REQUIRED if name not in given]
    if missing:
        raise InputError(f"{file.path}: lacks {', '.join(missing)}; is it cut short?")
    for name, value in given.items():
        if name in _NOT_ZERO and abs(value) < 1 / _LARGEST:
            raise InputError(f"{file.place(name)}: {name} is 0, and the formula gives no force without it")
        is_signed = name.startswith(("CAM", "KPU", "ALP", "FZMIN")) or name not in (
            *_UNITS,
            *SCALE_FACTORS,
            "LCZ",
            "LIP",
            "LMUV",
        )
        lowest, highest = _LIMITS.get(name, (-_LARGEST if is_signed or name[:2] in ("LH", "LV") else 0, _LARGEST))
        if not lowest <= value <= highest:
            unit = f" {_UNITS[name]}" if name in _UNITS else ""
            raise InputError(
                f"{file.place(name)}: {name} is {value:g}{unit}; it must be from {lowest:g} to {highest:g}"
            )


def _adopt_version(values: dict[str, float], given: Mapping[str, float], version: str) -> None:
    values["version_6"] = float(version.startswith("MF 6"))
    values["VERTICAL_STIFFNESS"] *= values["LCZ"]
    if not values["version_6"]:
        values["QSY7"] = 1 + given.get("QSY7", 0)  # PAC2002 has the load as a factor besides
        return
    values.update({name: NEUTRAL[name] for name in _ONLY_IN_5})
    if values["LONGITUDINAL_STIFFNESS"]:
        values["PTX1"] = 0.0
    if values["LATERAL_STIFFNESS"]:
        values["PTY1"] = 0.0


def _adopt_side(file: TirFile, values: dict[str, float]) -> None:
    side = file.word("TYRESIDE")
    if side not in _SIDES:
        raise InputError(f"{file.place('TYRESIDE')}: TYRESIDE is {side[:40]!r}; write LEFT, RIGHT or SYMMETRIC")
    is_mirrored = (file.number("USE_MODE") or 0) < 0
    values["side"] = -_SIDES[side] if is_mirrored else _SIDES[side]
    if side == "SYMMETRIC":
        values.update(dict.fromkeys(_ASYMMETRIES, 0.0))


def _adopt_ranges(file: TirFile, values: dict[str, float], beyond_ranges: str | None) -> None:
    values["extends"] = float(beyond_ranges == "extend")
    for (least, most), _, widest in RANGES.values():
        if values[least] == values[most] == 0:  # a range that was not filled in
            values[least], values[most] = widest
        if values[least] > values[most]:
            raise InputError(f"{file.place(least)}: {least} is larger than {most}")


def _adopt_pressure(file: TirFile, values: dict[str, float], pressure: float | None, beyond_ranges: str | None) -> None:
    stated, nominal = values["INFLPRES"] or values["NOMPRES"], values["NOMPRES"] * values["LIP"]
    inflation = stated if pressure is None else pressure
    values |= {"INFLPRES": inflation, "NOMPRES": nominal}
    if not (nominal and any(values[name] for name in _PRESSURE_EFFECTS)):
        if pressure is not None:
            raise InputError(f"{file.path}: does not say how the tyre changes with pressure, so leave pressure out")
        values["PRESMIN"] = values["PRESMAX"] = inflation  # It holds at that one.
        return
    reach = nominal / _PRESSURE_REACH, nominal * _PRESSURE_REACH
    lowest = values["PRESMIN"] = values["PRESMIN"] or reach[0]
    highest = values["PRESMAX"] = reach[1] if values["PRESMAX"] == NEUTRAL["PRESMAX"] else values["PRESMAX"]
    is_plausible = reach[0] <= inflation <= reach[1]
    if not is_plausible and lowest <= inflation <= highest and not lowest <= nominal <= highest:
        raise InputError(f"{file.place('NOMPRES')}: NOMPRES is {nominal:g} Pa, and the pressure {inflation:g} Pa")
    if not (lowest <= inflation <= highest or (is_plausible and beyond_ranges)):
        place, name = (file.place("INFLPRES"), "INFLPRES") if pressure is None else (file.path, "the pressure")
        advice = 'to run it all the same, add beyond_ranges = "clamp" or "extend"' if is_plausible else "check its unit"
        raise InputError(f"{place}: holds from {lowest:g} to {highest:g} Pa, but {name} is {inflation:g} Pa; {advice}")


def _nominal_formula(values: Mapping[str, float]) -> Formula:
    return Formula(unpacked(packed(values)), values["FNOMIN"] * values["LFZO"], values["INFLPRES"])


def _check_curves(file: TirFile, values: Mapping[str, float]) -> None:
    """Refuse a tyre that would push the way it slides."""
    if values["FZMAX"] < values["FNOMIN"] * values["LFZO"] / 2 and not values["extends"]:
        raise InputError(
            f"{file.place('FZMAX')}: FZMAX is far below the nominal load; check its unit, "
            'or add beyond_ranges = "extend" to use the formula beyond it'
        )
    nominal = _nominal_formula(values)
    if not min(nominal.pressure_effect_on_rate(), 1 + values["PPY2"] * nominal.dpi) > 0:
        raise InputError(f"{file.path}: the tyre has no stiffness left at a pressure of {values['INFLPRES']:g} Pa")
    if not Formula(nominal.c, 0.0, values["INFLPRES"]).vertical_rate() > 0:
        raise InputError(f"{file.place('Q_FZ2')}: Q_FZ2 is too large for this VERTICAL_STIFFNESS")
    if not nominal.cornering_stiffness() < 0:
        raise InputError(
            f"{file.place('PKY1')}: with this PKY1 a positive slip angle gives a positive Fy. "
            "A .tir file is in ISO axes, where it gives a negative one; export the fit in those"
        )
    if not nominal.slip_stiffness() > 0:
        raise InputError(f"{file.place('PKX1')}: with this PKX1 a driven wheel would brake")
    for name, friction in (("PDX1", nominal.longitudinal_friction()), ("PDY1", nominal.lateral_friction())):
        if not 0.01 <= abs(friction) <= 5:
            raise InputError(f"{file.place(name)}: {name} gives a friction of {abs(friction):g}, not 0.01 to 5")


def _estimate_combined_slip(values: dict[str, float]) -> list[str]:
    """Without weights, a locked wheel would steer as well as a rolling one. These give about a friction ellipse."""
    nominal = _nominal_formula(values)
    along = abs(float(nominal.slip_stiffness() / nominal.longitudinal_friction()))
    across = abs(float(nominal.cornering_stiffness() / nominal.lateral_friction()))
    forces = []
    for axis, own, other in (("X", along, across), ("Y", across, along)):
        if not (values[f"RB{axis}1"] and values[f"RC{axis}1"]):
            values.update({name: 0.0 for name in NEUTRAL if re.match(f"R[BCEH]{axis}", name)})
            values.update({f"RB{axis}1": other, f"RB{axis}2": own, f"RC{axis}1": 1.0, f"estimated_{axis.lower()}": 1.0})
            forces.append(f"F{axis.lower()}")
    return [f"the file has no combined slip for {' and '.join(forces)}; a friction ellipse stands in"] if forces else []


def _unused_coefficients(file: TirFile) -> list[str]:
    known = {*_NEUTRAL, *_OTHER_NAMES, *_LEFT_OUT}
    unused = [
        f"{key} (line {entries[0].line})"
        for key, entries in file.entries.items()
        if key not in known and _FORMULA_SECTIONS.fullmatch(entries[0].section)
        if file.number(key) != (1 if key.startswith("L") else 0)
    ]
    return [f"these coefficients are unknown, and not used: {', '.join(unused[:20])}"] if unused else []
