"""An axle's tyre: its own keys, the common ones, and the property file that either may name."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from chassisfmu.errors import InputError
from chassisfmu.vehicle.description import Axle
from chassisfmu.vehicle.memo import parsed
from chassisfmu.vehicle.remarks import Remarks
from chassisfmu.vehicle.schema import TIRE_KEYS, TireSection
from chassisfmu.vehicle.steps import step
from chassisfmu.vehicle.tires.property_file import TireFile, read_tire

# These keys act through one of the file's scale factors.
SCALED_KEYS = {"camber_stiffness": "LKYC", "pneumatic_trail": "LTR", "rolling_resistance": "LMY"}

_Parameters = Mapping[str, float | list[float]]


class _Options(NamedTuple):
    """The keys that change how a file is read."""

    pressure: float | None
    coefficients: tuple[tuple[str, float], ...]
    beyond_ranges: str | None


@step
def merged(common: TireSection, own: TireSection) -> TireSection:
    """Return the axle's keys over the common ones. A file of its own goes before those too."""
    if own.file is not None:
        return own.model_copy(update={"beyond_ranges": own.beyond_ranges or common.beyond_ranges})
    return common.model_copy(update={key: getattr(own, key) for key in own.model_fields_set})


@step
def completed_from_file(axle: Axle, common: TireSection, remarks: Remarks) -> tuple[TireSection, _Parameters] | None:
    """Return the tyre's keys and the file's other parameters, at the load that the tyre was chosen for."""
    tire, place = axle.tire, f"{axle.place}.tire" if axle.given.tire.file else "tire"
    with remarks.at(place):
        _check_keys(tire)
        if tire.file is None:
            return None
        options = _Options(tire.pressure, tuple(tire.coefficients.items()), tire.beyond_ranges)
        path, load = remarks.path.parent / tire.file, axle.design_tire_load
        file, parameters = parsed(_loaded, path, load=load, nominal_load=tire.nominal_load, options=options)
        for text in file.remarks:
            remarks.assume(place, text)
        from_file = {key: parameters[rule.parameter] for key, rule in TIRE_KEYS.items() if rule.parameter in parameters}
        for key, rule in TIRE_KEYS.items():
            if rule.parameter in file.doubts and getattr(tire, key) is None:
                raise InputError(f"{file.doubts[rule.parameter]}, or the key {key}")
        for key, factor in SCALED_KEYS.items():
            if getattr(tire, key) and from_file.get(key) == 0:
                stated_at = f"{axle.place}.tire" if key in axle.given.tire.model_fields_set else "tire"
                remarks.idle_keys[f"{stated_at}.{key}"] = (
                    f"it scales the value of {tire.file}, which is 0; see {factor}"
                )
        if overruling := [key for key in from_file if getattr(tire, key) is not None and key != "nominal_load"]:
            remarks.assume(place, f"these keys go before the values of {tire.file}: {', '.join(overruling)}")
        unused = [key for key in from_file if getattr(common, key) is not None and getattr(tire, key) is None]
        if axle.given.tire.file:
            unused += [key for key in ("pressure", "coefficients") if getattr(common, key)]
            unused += [
                key for key, rule in TIRE_KEYS.items() if rule.is_simple_only and getattr(common, key) is not None
            ]
        if unused:
            remarks.assume(place, f"{tire.file} goes before these keys of [tire]: {', '.join(unused)}")
        keys = (
            {key: getattr(common, key) for key in TIRE_KEYS}
            | from_file
            | {key: value for key in TIRE_KEYS if (value := getattr(tire, key)) is not None}
        )
        known = {rule.parameter for rule in TIRE_KEYS.values()}
        return tire.model_copy(update=keys), {name: value for name, value in parameters.items() if name not in known}
    return None


def _check_keys(tire: TireSection) -> None:
    if tire.file is None and (tire.pressure is not None or tire.coefficients or tire.beyond_ranges):
        raise InputError(
            'beyond_ranges, pressure and coefficients belong to a tyre\'s file; add one, like file = "front.tir"'
        )
    simple_only = [key for key, rule in TIRE_KEYS.items() if rule.is_simple_only and getattr(tire, key) is not None]
    if tire.file is not None and simple_only:
        raise InputError(
            f"{', '.join(simple_only)}: the tyre's file gives the curves' shapes, so take these out; "
            "to change the file's own, write coefficients = { PKY2 = 1.8 } and the like"
        )


def _loaded(
    path: Path, load: float | None, nominal_load: float | None, options: _Options
) -> tuple[TireFile, _Parameters]:
    file = parsed(_read, path, options=options)
    return file, file.parameters(load or file.nominal_load, nominal_load)


def _read(path: Path, options: _Options) -> TireFile:
    return read_tire(path, options.pressure, dict(options.coefficients), options.beyond_ranges)
