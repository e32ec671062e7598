"""A car's FMU, built once more with a road and a driver in it. Each road and each variant of the car is only data."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from chassisfmu import cache
from chassisfmu.engine import builds
from chassisfmu.engine.fmu import Fmu, from_bytes
from chassisfmu.fmi.native.variants import Variant
from chassisfmu.fmi.stored_meanings import Meanings
from chassisfmu.fmi.variables import Variable
from chassisfmu.scenario.ports import APPLIED
from chassisfmu.scenario.roads.road import Road
from chassisfmu.scenario.roads.samples import LEVEL_ROAD
from chassisfmu.storage import digest

if TYPE_CHECKING:
    from chassisfmu.modelling.configuration import Configuration


class SurroundedFmu(Fmu):
    """It goes by its car's name and roles, and has the variables of road and driver beside the car's."""

    def __init__(self, car: Fmu, road: Road | None) -> None:
        self.car, self.road = car, road
        self.description, self.name = car.description, car.name
        self.is_python, self.is_ours, self.is_native = car.is_python, car.is_ours, car.is_native
        self.roles = car.roles

    @property
    def code(self) -> Fmu:
        return self.car.code

    @cached_property
    def digest(self) -> str:
        return digest(self.car.digest.encode(), self.road_samples.data)

    @property
    def road_samples(self) -> np.ndarray:
        return self.road.samples if self.road else np.array(LEVEL_ROAD)

    def names(self, causality: str) -> list[str]:
        """The outputs of road and driver are recorded only if they are asked for."""
        return self.car.names(causality) if causality == "output" else super().names(causality)

    def showing(self, names: Iterable[str]) -> Fmu:
        return self

    def recorded_as(self, variable: Variable) -> Variable:
        """An input of the car is recorded with the road's or the driver's part in it."""
        return self.variables.get(APPLIED + variable.name, variable)._replace(name=variable.name)


@dataclass(frozen=True, eq=False)
class Build:
    """An FMU whose last table is the road. It is only ever run, so it has no directional derivatives."""

    fmu: Fmu
    without_road: Variant

    def __reduce__(self) -> tuple[object, ...]:
        return _unpacked, (self.fmu.content, self.without_road)

    @classmethod
    def of(cls, configuration: "Configuration") -> "Build":
        from chassisfmu.fmi.native.run_build import build_for_runs

        content, data_map = build_for_runs(configuration)
        whole = data_map.variant(configuration)
        first, last, _ = whole.table_index[-3:]
        assert np.array_equal(whole.tables[first : last + 1], LEVEL_ROAD), "the road's part is traced last"
        without_road = replace(whole, tables=whole.tables[:first], table_index=np.delete(whole.table_index, [-3, -2]))
        return cls(from_bytes(content), without_road)


def _unpacked(content: bytes, without_road: Variant) -> Build:
    return Build(from_bytes(content), without_road)


def on_road(variant: Variant, samples: np.ndarray) -> Variant:
    ends = [len(variant.tables), len(variant.tables) + len(samples) - 1, 0]
    index = np.array([*variant.table_index[:-1], *ends], np.intc)
    return replace(variant, tables=np.concatenate([variant.tables, samples]), table_index=index)


class DrivenFmu(SurroundedFmu):
    """The car, the road and the driver run as one FMU. That needs the car's model, not just its FMU."""

    def __init__(self, car: Fmu, road: Road | None, build: Build | None = None) -> None:
        super().__init__(car, road)
        self._build = build or _build_around(car)
        self.description = self._build.fmu.description

    def __reduce__(self) -> tuple[object, ...]:
        return DrivenFmu, (self.car, self.road, self._build)

    @property
    def variables(self) -> dict[str, Variable]:
        """Their start values are the build's; an instance has the car's."""
        return self._build.fmu.variables

    @cached_property
    def meanings(self) -> Meanings:
        return self._build.fmu.meanings

    @property
    def _by_name(self) -> dict[str, list[Variable]]:
        return self._build.fmu._by_name

    @cached_property
    def variant(self) -> Variant:  # type: ignore[override]
        return self.variant_for(self.car.variant)

    def variant_for(self, of_car: Variant | None) -> Variant:
        """The car's code lays its tables out alike here and on its own."""
        variant = self._build.without_road
        if of_car is not None:
            own, cars = _same_values(self._build, self.car.code, len(of_car.starts))
            starts = variant.starts.copy()
            starts[own] = of_car.starts[cars]
            variant = replace(of_car, starts=starts)
        return on_road(variant, self.road_samples)

    def binding(self, model_exchange: bool = False) -> Any:
        return self._build.fmu.binding(model_exchange)


def _build_around(car: Fmu) -> Build:
    def build() -> bytes:
        from chassisfmu.models.driven import with_surroundings

        assert car.recipe is not None
        return pickle.dumps(Build.of(with_surroundings(car.recipe())))

    # A build for variants holds the values of whichever came first.
    key = builds.build_key("driven", car.code.digest, car.variant is None)
    return cache.remembered(key, lambda: pickle.loads(cache.stored(key, build)), lambda made: len(made.fmu.content))


def _same_values(build: Build, car: Fmu, count: int) -> np.ndarray:
    """Return the value references of the car's first `count` variables: in the build, and in the car's own FMU."""

    def pairs() -> np.ndarray:
        stored = (variable for variable in car.variables.values() if variable.reference < count)
        return np.array([(build.fmu.variables[v.name].reference, v.reference) for v in stored]).T

    return cache.remembered(("same values", build.fmu.digest, car.digest), pairs)
