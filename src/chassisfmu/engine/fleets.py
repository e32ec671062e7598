"""The cars of a stepper, stepped in one call of C: by their FMU one after another, or side by side in vector lanes."""

import ctypes
import functools
from collections.abc import Callable, Sequence

import numpy as np

from chassisfmu.engine import case_libraries
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance, references, remembered_variables
from chassisfmu.fmi.native.case_library import CASES_AT_ONCE, CaseLibrary
from chassisfmu.fmi.variables import Variable

# Nobody says how long a stepper will run. Changing to lanes on the way would spoil a replay, so this is assumed.
_USUAL_STEPS = 10_000


class _Arrays(ctypes.Structure):
    """`Fleet` in fmi/native/runtime/layouts.h."""

    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("car_count", "input_count", "output_count")),
        *((name, ctypes.c_void_p) for name in ("cars", "inputs", "outputs", "input_values", "output_values")),
        ("has_failed", ctypes.c_void_p),
        ("step", ctypes.c_double),
    )


class Fleet:
    """`step()` reads `u`, writes `y` and `has_failed`, which have a row for each car, and returns the FMU's status."""

    def __init__(
        self, cars: Sequence[Instance], inputs: Sequence[Variable], outputs: Sequence[Variable], step: float
    ) -> None:
        self.u, self.y = np.zeros((len(cars), len(inputs))), np.zeros((len(cars), len(outputs)))
        self.has_failed = np.zeros(len(cars), bool)
        components = np.array([car.fmi.component for car in cars], np.uintp)
        self._kept = components, references(inputs), references(outputs), self.u, self.y, self.has_failed
        addresses = (array.ctypes.data for array in self._kept)
        self._arrays = ctypes.byref(_Arrays(len(cars), len(inputs), len(outputs), *addresses, step))
        self._fmu_functions = cars[0].fmi.dll
        self.step: Callable[[], int] = functools.partial(self._fmu_functions.chassisfmuStepFleet, self._arrays)

    def update_instances(self, chosen: Sequence[int]) -> None:
        """Call it before these cars' instances are used. Here they are always up to date."""

    def read_instances(self, chosen: Sequence[int]) -> None:
        """Call it after these cars' instances were changed."""
        self._fmu_functions.chassisfmuReadFleet(self._arrays)


class FleetInLanes(Fleet):
    def __init__(
        self,
        cars: Sequence[Instance],
        inputs: Sequence[Variable],
        outputs: Sequence[Variable],
        step: float,
        library: CaseLibrary,
    ) -> None:
        super().__init__(cars, inputs, outputs, step)
        self._functions = functions = library.functions
        functions.block_size.restype = ctypes.c_size_t
        alignment = CASES_AT_ONCE * ctypes.sizeof(ctypes.c_double)
        self._memory = np.zeros(-(-len(cars) // CASES_AT_ONCE) * functions.block_size() + alignment, np.uint8)
        start = self._memory.ctypes.data
        self._blocks = ctypes.c_void_p(start + -start % alignment)
        step_fmu = self._fmu_functions.chassisfmuStepFleet
        self.step = functools.partial(functions.step_cars, self._arrays, self._blocks, step_fmu)

    def update_instances(self, chosen: Sequence[int]) -> None:
        self._functions.update_instances(self._arrays, self._blocks, *_counted(chosen))

    def read_instances(self, chosen: Sequence[int]) -> None:
        read_fmu = self._fmu_functions.chassisfmuReadFleet
        self._functions.read_instances(self._arrays, self._blocks, *_counted(chosen), read_fmu)


def fleet_of(cars: Sequence[Instance], inputs: Sequence[Variable], outputs: Sequence[Variable], step: float) -> Fleet:
    """Return the faster kind for these cars. Call `read_instances` for all of them once they are initialised."""
    is_many = case_libraries.is_worth_compiling(len(cars), _USUAL_STEPS)
    library = _library(cars[0].fmu, inputs, outputs) if is_many else None
    return FleetInLanes(cars, inputs, outputs, step, library) if library else Fleet(cars, inputs, outputs, step)


def _library(fmu: Fmu, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> CaseLibrary | None:
    is_real = all(variable.type == "Real" for variable in [*inputs, *outputs])
    if not (case_libraries.is_small(fmu) and is_real):
        return None
    # A saved car is whole, so even the states that no output needs must move.
    wanted = [*outputs, *(state for state in remembered_variables(fmu) if state not in outputs)]
    return case_libraries.library(fmu, references(inputs).tolist(), references(wanted).tolist(), "fleet")


def _counted(indices: Sequence[int]) -> tuple[ctypes.c_size_t, "ctypes.Array[ctypes.c_size_t]"]:
    return ctypes.c_size_t(len(indices)), (ctypes.c_size_t * len(indices))(*indices)
