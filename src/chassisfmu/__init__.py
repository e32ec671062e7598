"""Vehicle-dynamics models written once in Python and exported as FMI 2.0 FMUs."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# What users need, and the module of each. Imported on first use, so that the command line starts without NumPy.
_HOMES = {
    # errors
    "ChassisError": "errors",
    "InputError": "errors",
    "BuildError": "errors",
    "SimulationError": "errors",
    # vehicles and FMUs
    "write_example": "vehicle",
    "load_vehicle": "vehicle",
    "configure": "modelling.configuration",
    "build": "building",
    "driven": "runs.driven",
    "open_fmu": "runs.sources",
    # inputs
    "step": "runs.excitations",
    "sine": "runs.excitations",
    "points": "runs.excitations",
    "Log": "runs.excitations",
    "bump": "runs.excitations",
    "iso8608": "runs.excitations",
    "profile": "runs.excitations",
    "straight": "runs.excitations",
    "centre_line": "runs.excitations",
    "circle": "runs.excitations",
    "route": "runs.excitations",
    "opencrg": "runs.excitations",
    # runs
    "simulate": "runs.simulation",
    "cosimulate": "systems.cosimulation",
    "stepper": "runs.stepper",
    "linearise": "figures.linear",
    "Result": "runs.result",
    "Outcome": "runs.outcome",
    "read_result": "runs.result",
    # many runs
    "sweep": "sweeps.sweep",
    "read_sweep": "sweeps.table",
    "compare": "fitting.comparison",
    "fit": "fitting.fit",
    "write_report": "report.page",
}
_NAMES_AT_HOME = {"load_vehicle": "load"}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), _NAMES_AT_HOME.get(name, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
