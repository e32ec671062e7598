"""The start that cases in vector lanes share, if they have the same inputs over time."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from chassisfmu.engine import case_libraries
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance
from chassisfmu.fmi.native.case_library import MAX_SAMPLES, CaseLibrary, Summary
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.drive import Drive

if TYPE_CHECKING:
    from chassisfmu.simulation import Experiment


@dataclass(frozen=True)
class CaseStart:
    experiment: "Experiment"
    drive: Drive
    values: np.ndarray  # by value reference
    was_read: set[Variable]  # to make the drive, as a wheelbase is for a road

    @classmethod
    def of(cls, experiment: "Experiment", changes: Mapping[str, object], speed: float | None) -> "CaseStart":
        """Initialise the FMU as `Experiment.run` would."""
        numbers = [variable for variable in experiment.fmu.variables.values() if variable.type != "String"]
        values = np.zeros(1 + max(variable.reference for variable in numbers))
        instance = _NotingInstance(experiment.fmu)
        with instance:
            drive = experiment.start(instance, changes, speed)
            was_read = set(instance.was_read)
            for variable in numbers:
                if variable.causality != "output":
                    values[variable.reference] = instance.get(variable)
        return cls(experiment, drive, values, was_read)

    def library(self) -> CaseLibrary | None:
        """Return None where cases cannot share this start in lanes."""
        reads_a_result = not all(variable.is_settable for variable in self.was_read)  # It may follow from any value.
        if reads_a_result or self.drive.leaves_road_at is not None or len(self.drive.times) > MAX_SAMPLES:
            return None
        varying = sorted(variable.reference for variable in self.drive.inputs)
        return case_libraries.library(self.experiment.fmu, varying, [v.reference for v in self.experiment.outputs])

    def run(
        self, library: CaseLibrary, values: np.ndarray, samples: np.ndarray | None = None, evicts: bool = False
    ) -> tuple[Summary, np.ndarray]:
        """`CaseLibrary.run` with this start's inputs."""
        drive = self.drive
        given = [variable.reference for variable in drive.inputs]
        rows = [given.index(reference) for reference in library.inputs]
        ends = drive.starts if self.experiment.hold else drive.ends
        return library.run(values, drive.times, drive.starts[rows], ends[rows], samples, evicts)


class _NotingInstance(Instance):
    def __init__(self, fmu: Fmu) -> None:
        super().__init__(fmu)
        self.was_read: set[Variable] = set()

    def get(self, variable: Variable) -> float:
        self.was_read.add(variable)
        return super().get(variable)
