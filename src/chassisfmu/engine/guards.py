"""Refuse a parameter's value that a vehicle's data do not cover, or that would have no effect on it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from chassisfmu.errors import InputError, naming
from chassisfmu.fmi.variables import ModelInterface, Variable
from chassisfmu.scenario.excitations import number

Setting = tuple[str, object]  # a name and its value


@dataclass(frozen=True)
class Guards:
    """Both are by the names of the FMU's elements, as `vehicle.parameter_limits` makes them."""

    limits: Mapping[str, tuple[float, float, str]]
    switches: Mapping[str, tuple[str, ...]]

    @cached_property
    def _arrays(self) -> tuple[str, ...]:
        return tuple({name.partition("[")[0] for name in (*self.limits, *self.switches)})

    def watches(self, name: str) -> bool:
        return name.startswith(self._arrays)

    def check(self, model: ModelInterface, settings: Sequence[Setting], others: Iterable[Setting] = ()) -> None:
        """`others` are set along with these, and may switch something on. A name may come with several values."""
        watched = [(name, value) for name, value in settings if self.watches(name) and name.replace(" ", "") in model]
        switched_on = self._switched_on(model, [*settings, *others]) if watched and self.switches else set()
        for name, value in watched:
            elements = _elements(model, name, value)
            switches = [self.switches.get(variable.name, ()) for variable, _ in elements]
            with naming(name):
                if switches and all(own and switched_on.isdisjoint(own) for own in switches):
                    raise InputError(f"would have no effect; set {switches[0][0]}=true as well")
                for variable, item in elements:
                    if variable.name in self.limits:
                        least, most, cause = self.limits[variable.name]
                        if not least <= (setting := number(item, variable.unit)) <= most:
                            raise InputError(f"is {setting:g} {variable.unit}, but {cause}")

    def _switched_on(self, model: ModelInterface, settings: Iterable[Setting]) -> set[str]:
        """A switch is one of the FMU's elements, or a key of the vehicle file. A table there is on if it has a key."""
        known, found = {switch for switches in self.switches.values() for switch in switches}, set()
        arrays = tuple({switch.partition("[")[0] for switch in known})
        for name, value in settings:
            if not name.startswith(arrays):
                continue
            with naming(name):
                if name.replace(" ", "") in model:
                    elements = _elements(model, name, value)
                    found |= {v.name for v, item in elements if v.name in known and number(item, v.unit)}
                elif value not in (False, "false"):
                    found |= {switch for switch in known if name.startswith(switch)}
        return found


def _elements(model: ModelInterface, name: str, value: object) -> list[tuple[Variable, object]]:
    variables = model.find(name)
    return list(zip(variables, np.array(value, object).ravel().tolist() * len(variables), strict=False))
