"""What lets an instance of a model's class run in this process, as a pythonfmu slave."""

import functools
import sys
import uuid
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pythonfmu

from chassisfmu.errors import InputError
from chassisfmu.fmi.model_description import model_description
from chassisfmu.fmi.python import packaged_slave
from chassisfmu.fmi.python.program import load_program, program_source
from chassisfmu.fmi.python.slave import Slave
from chassisfmu.modelling.configuration import Values, configure
from chassisfmu.modelling.definition import Definition
from chassisfmu.modelling.members import Slot
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.tracing.kernels import Trace
from chassisfmu.tracing.on_numbers import run_equations
from chassisfmu.tracing.trace.interface import ScalarVariable
from chassisfmu.tracing.trace.lookup import lookup_of
from chassisfmu.tracing.trace.scope import members_of


class Built:
    """What all instances of a class with the same values share."""

    def __init__(self, model: type[Definition], values: Values) -> None:
        self._trace = Trace(configure(model, values))
        self.program = load_program(self._trace)
        self._description = model_description(self._trace, "python")

    def attach(self, slave: Slave) -> dict[str, Any]:
        """Register an instance's variables with pythonfmu, and return its members."""
        trace = self._trace
        for element in self._description.iter("ScalarVariable"):
            _register(slave, element, trace.interface.variables[int(element.attrib["valueReference"])])
        members = members_of(
            trace.interface,
            functools.partial(_LiveSlot, slave),
            lambda name: lookup_of(name, trace.configuration, trace.assembly.graph, trace.tables).on_numbers,
        )
        return members | {"equations": functools.partial(self._run_equations, slave)}

    def pythonfmu_description(self) -> ElementTree.Element:
        trace = self._trace
        content = ElementTree.tostring(self._description, "unicode") + program_source(trace)
        guid = uuid.uuid5(uuid.NAMESPACE_OID, content + repr(trace.packed_tables[0].tobytes()))
        return model_description(trace, "pythonfmu", f"{{{guid}}}")

    @functools.cached_property
    def _evaluator(self) -> Evaluator:
        return Evaluator(self._trace.assembly)

    def _run_equations(self, slave: Slave) -> None:
        knowns = self._trace.interface.point + self._trace.interface.parameters
        run_equations(self._evaluator, {known.name: _LiveSlot(slave, known).get() for known in knowns})


def built(model: type, values: Values) -> Built:
    return Built(model, values) if values else _built_with_defaults(model)


@functools.lru_cache(maxsize=16)
def _built_with_defaults(model: type) -> Built:
    return Built(model, {})


def survive_pythonfmu_build(slave: Slave) -> None:
    """`pythonfmu build` made this FMU, so its entry script is the user's file."""
    packaged_slave.PackagedSlave.survive_loader(vars(sys.modules[type(slave).__module__]))
    packaged_slave.survive_exit(Path(slave.resources), type(slave).__name__)


def _register(slave: Slave, element: ElementTree.Element, variable: ScalarVariable) -> None:
    slot = _LiveSlot(slave, variable)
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
    slave.vars[variable.reference] = registered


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
