"""From the values of a sweep's cases to their figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from chassisfmu.engine.outcome import FINISHED
from chassisfmu.engine.result import Result
from chassisfmu.engine.vehicle_fmus import VehicleFmu
from chassisfmu.errors import ChassisError, SimulationError
from chassisfmu.figures.measures import Measure
from chassisfmu.figures.vehicle_under_test import VehicleUnderTest
from chassisfmu.fmi.native.case_library import CASES_AT_ONCE
from chassisfmu.simulation import Experiment
from chassisfmu.sweeps.cases import Axis, Value
from chassisfmu.sweeps.lanes import Lanes
from chassisfmu.sweeps.standard_measures import StandardMeasure, standard_figures


@dataclass(slots=True)
class Row:
    figures: Sequence[float | None]  # one for each measure; None if the case failed
    ending: str = ""  # of the sweep's own run, if it made one
    warnings: list[str] = field(default_factory=list)
    error: str = ""


@dataclass(frozen=True)
class Runner:
    """Workers get a copy, FMU and all."""

    experiment: Experiment
    axes: Sequence[Axis]
    measures: Sequence[Measure | StandardMeasure]
    varies_speed: bool  # The axis "speed" is `simulate`'s argument, and no variable of the FMU.
    vehicle: VehicleFmu | None  # where an axis lies in the vehicle file
    lanes: Lanes | None
    parameters: Mapping[str, object]  # the experiment's, for the standard tests' own runs

    @property
    def block_size(self) -> int:
        """How many cases run together."""
        return CASES_AT_ONCE if self.lanes else 1

    def outcomes(self, cases: Sequence[Sequence[Value]]) -> list[Row]:
        """Run whole blocks. A case's row must not depend on its batch, or an interrupted sweep could not go on."""
        in_lanes = self.lanes.figures(cases) if self.lanes else [None] * len(cases)
        outcomes = [
            Row(figures, FINISHED) if figures else self._outcome(values)
            for values, figures in zip(cases, in_lanes, strict=True)
        ]
        if self.vehicle:
            self.vehicle.check_current()
        return outcomes

    def _outcome(self, values: Sequence[Value]) -> Row:
        row = Row([None] * len(self.measures))
        try:
            row.figures = self._figures(values, row)
        except Exception as error:  # A user's own measure can raise anything.
            row.error = "; ".join(error.problems) if isinstance(error, ChassisError) else repr(error)
            if isinstance(error, SimulationError) and error.result is not None:
                row.ending = error.result.outcome.ending
                row.warnings += error.result.warnings
        return row

    def _figures(self, values: Sequence[Value], row: Row) -> list[float]:
        """What the figures rest on goes into the row as it becomes known."""
        changes: dict[str, Value] = {}
        overrides: dict[str, Value] = {}
        for axis, value in zip(self.axes, values, strict=True):
            (overrides if axis.in_vehicle_file else changes)[axis.name] = axis.setting(value)
        speed = changes.pop("speed") if self.varies_speed else None
        assert speed is None or isinstance(speed, float)
        varied = self.vehicle.varied(overrides) if self.vehicle else None
        if self.vehicle and varied:
            row.warnings += [warning for warning in varied.warnings if warning not in self.vehicle.warnings]

        figures: dict[str, float] = {}
        if of_run := [measure for measure in self.measures if isinstance(measure, Measure)]:
            result = self._run(varied, changes, speed)
            row.ending = result.outcome.ending
            row.warnings += result.warnings
            figures |= {measure.name: float(measure.of(result)) for measure in of_run}
        if of_tests := [measure for measure in self.measures if isinstance(measure, StandardMeasure)]:
            fmu = varied.fmu if varied else self.experiment.fmu
            car = VehicleUnderTest(fmu, parameters={**self.parameters, **changes}, remarks=row.warnings)
            figures |= standard_figures(of_tests, car, self.experiment.speed if speed is None else speed)
        return [figures[measure.name] for measure in self.measures]

    def _run(self, varied: VehicleFmu | None, changes: Mapping[str, Value], speed: float | None) -> Result:
        if varied is None or self.vehicle is None:
            return self.experiment.run(changes, speed)
        if varied.fmu.code is self.vehicle.fmu.code:
            return self.experiment.run(changes, speed, varied.fmu.variant)
        return self.experiment.on(varied.fmu).run(changes, speed)
