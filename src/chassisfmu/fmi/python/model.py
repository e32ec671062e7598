"""The base class of every model: a definition that is also a pythonfmu slave."""

import functools
import sys
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any
from xml.etree import ElementTree

import pythonfmu

from chassisfmu.errors import InputError, suggestion
from chassisfmu.fmi.model_description import model_description
from chassisfmu.fmi.python import packaged_slave
from chassisfmu.fmi.python.program import load_program, program_source
from chassisfmu.fmi.python.slave import Slave
from chassisfmu.modelling.configuration import Values, configure
from chassisfmu.modelling.definition import Definition
from chassisfmu.modelling.members import Slot
from chassisfmu.modelling.parts import Part
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.tracing.kernels import Trace
from chassisfmu.tracing.on_numbers import run_equations
from chassisfmu.tracing.trace.interface import ScalarVariable
from chassisfmu.tracing.trace.lookup import lookup_of
from chassisfmu.tracing.trace.scope import members_of

_PYTHONFMU_ARGUMENTS = ("instance_name", "resources", "visible", "logger")


class Model(Definition, Slave):
    """Derive a model from this; `Definition` says how.

    An instance is a pythonfmu slave, whose variables are its attributes: `HalfCar(instance_name="x", Mb=2400).z`.
    Its `equations()` runs on its present values as plain numbers, and changes nothing.
    """

    def __init_subclass__(cls) -> None:
        """pythonfmu takes the class with the most bases in a file for its model, so a host gets more than its parts."""
        super().__init_subclass__()
        parts = [model for value in vars(cls).values() if isinstance(value, Part) for model in value.models]
        while any(len(part.__mro__) >= len(cls.__mro__) for part in parts):
            cls.__bases__ = (type("HostOfParts", (), {}), *cls.__bases__)

    def __init__(self, instance_name: str = "", **values: Any) -> None:
        passed = {name: values.pop(name) for name in _PYTHONFMU_ARGUMENTS if name in values}
        self._built = _Built(type(self), values) if values else self._built_with_defaults()
        super().__init__(instance_name=instance_name or type(self).__name__, **passed)
        if "logger" in passed:  # `pythonfmu build` made this FMU, so its entry script is the user's file.
            packaged_slave.PackagedSlave.survive_loader(vars(sys.modules[type(self).__module__]))
            packaged_slave.survive_exit(Path(self.resources), type(self).__name__)
        trace = self._built.trace
        for element in self._built.description.iter("ScalarVariable"):
            self._register(element, trace.interface.variables[int(element.attrib["valueReference"])])
        members = members_of(
            trace.interface,
            functools.partial(_LiveSlot, self),
            lambda name: lookup_of(name, trace.configuration, trace.assembly.graph, trace.tables).on_numbers,
        )
        self._members = members | {"equations": self._run_equations}

    def to_xml(self, model_options: Mapping[str, str] | None = None) -> ElementTree.Element:
        trace = self._built.trace
        content = ElementTree.tostring(self._built.description, "unicode") + program_source(trace)
        guid = uuid.uuid5(uuid.NAMESPACE_OID, content + repr(trace.packed_tables[0].tobytes()))
        return model_description(trace, "pythonfmu", f"{{{guid}}}")

    @classmethod
    @functools.lru_cache(maxsize=16)
    def _built_with_defaults(cls) -> "_Built":
        return _Built(cls, {})

    def _load(self) -> tuple[ModuleType, Sequence[float]]:
        return self._built.program

    def _register(self, element: ElementTree.Element, variable: ScalarVariable) -> None:
        slot = _LiveSlot(self, variable)
        registered = getattr(pythonfmu, variable.declaration.type)(
            variable.name,
            start=variable.start if "start" in element[0].attrib else None,
            causality=pythonfmu.Fmi2Causality[element.attrib["causality"]],
            variability=pythonfmu.Fmi2Variability[element.attrib["variability"]],
            description=variable.declaration.description,
            getter=slot.get,
            setter=slot.set,
        )
        registered.value_reference = variable.reference
        self.vars[variable.reference] = registered

    def _run_equations(self) -> None:
        interface = self._built.trace.interface
        knowns = interface.point + interface.parameters
        run_equations(self._built.evaluator, {known.name: _LiveSlot(self, known).get() for known in knowns})

    def _set_other(self, name: str, value: object) -> None:
        is_running = "equations" in self._members
        if is_running and not (name.startswith("_") or name in vars(self)):
            raise InputError(f"{type(self).__name__} has no variable {name}; {suggestion(name, self._members)}")
        super()._set_other(name, value)


class _Built:
    """What all instances of a class with the same values share."""

    def __init__(self, model: type[Model], values: Values) -> None:
        self.trace = Trace(configure(model, values))
        self.program = load_program(self.trace)
        self.description = model_description(self.trace, "python")

    @functools.cached_property
    def evaluator(self) -> Evaluator:
        return Evaluator(self.trace.assembly)


class _LiveSlot(Slot):
    """A variable of a running instance, reached through its FMI calls."""

    def __init__(self, slave: Slave, variable: ScalarVariable) -> None:
        super().__init__(variable.name)
        self._slave, self._references, self._type = slave, [variable.reference], variable.declaration.type

    def get(self) -> float:
        getter = self._slave.get_real if self._type == "Real" else self._slave.get_integer
        return getter(self._references)[0]

    def set(self, value: Any) -> None:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise InputError(f"{self.name} = {value!r}: must be one number") from None
        self._slave.set_real(self._references, [number], self._type)
