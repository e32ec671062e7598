"""Refuse a parameter's value that a vehicle's data do not cover, or that would have no effect on it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chassisfmu.errors import InputError, naming
from chassisfmu.fmi.variables import ModelInterface
from chassisfmu.scenario.excitations import number


@dataclass(frozen=True)
class Guards:
    """Both are by the names of the FMU's elements, as `vehicle.parameter_limits` makes them."""

    limits: Mapping[str, tuple[float, float, str]]
    switches: Mapping[str, tuple[str, ...]]

    @cached_property
    def _arrays(self) -> tuple[str, ...]:
        return tuple({name.partition("[")[0] for name in (*self.limits, *self.switches)})

    def check(self, model: ModelInterface, name: str, value: object, all_set: Collection[str]) -> None:
        """`all_set` has every name that is set along with this one."""
        if not name.startswith(self._arrays) or name.replace(" ", "") not in model:
            return
        variables, items = model.find(name), np.array(value, object).ravel().tolist()
        with naming(name):
            if all(self._is_switched_off(variable.name, all_set) for variable in variables):
                raise InputError(f"would have no effect; set {self.switches[variables[0].name][0]}=true as well")
            for variable, item in zip(variables, items * len(variables), strict=False):
                if variable.name in self.limits:
                    least, most, cause = self.limits[variable.name]
                    if not least <= (setting := number(item, variable.unit)) <= most:
                        raise InputError(f"is {setting:g} {variable.unit}, but {cause}")

    def _is_switched_off(self, element: str, all_set: Collection[str]) -> bool:
        switches = self.switches.get(element, ())
        is_set = (name.startswith(switch) or switch.startswith(f"{name}[") for switch in switches for name in all_set)
        return bool(switches) and not any(is_set)
