"""One class's equations, traced on symbols of its own. Its parts' results are symbols there too, until `wiring`."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from chassisfmu.errors import InputError
from chassisfmu.modelling.configuration import Configuration, checked_value
from chassisfmu.modelling.definition import Definition
from chassisfmu.modelling.maths import Scalar, floor, maximum, where
from chassisfmu.modelling.members import Group, Slot, SourceLine
from chassisfmu.modelling.structure import PartLayout, Placement
from chassisfmu.modelling.variables import Input
from chassisfmu.tracing.graph import Graph
from chassisfmu.tracing.trace import scope as scopes
from chassisfmu.tracing.trace.interface import Interface, ScalarVariable
from chassisfmu.tracing.trace.lookup import Lookup

# A time that misses a tick by this share of the period is on it, since importers round their times.
_TIME_ROUNDING = 1e-7


class Pin(NamedTuple):
    """A variable of one copy of a part."""

    part: str
    copy: int
    reference: int


class Template:
    """Every copy of a part shares one template.

    knowns: the symbol of each variable of the point, and of each parameter, by value reference.
    results: the node of each result, and of each held variable's value after a tick.
    feeds: the node of each known of a part.
    wires: the symbol of each result of a part.
    """

    def __init__(
        self, configuration: Configuration, graph: Graph, lookup_for: Callable[[str], Lookup], path: str = ""
    ) -> None:
        self.structure = configuration.structure
        self.interface = interface = Interface(configuration)
        self.lookup_for, self._graph = lookup_for, graph
        self.parts = {
            name: Template(
                _part_configuration(placement, configuration), graph, self._lookups_of(name), f"{path}{name}."
            )
            for name, placement in self.structure.parts.items()
        }
        self.knowns = {
            v.reference: graph.node("argument", detail=(f"{path}point", v.reference)) for v in interface.point
        }
        for position, parameter in enumerate(interface.parameters):
            symbol = (
                graph.node("argument", detail=(path, position)) if path else graph.node("parameter", detail=position)
            )
            self.knowns[parameter.reference] = symbol
        self.wires: dict[Pin, int] = {}
        self._host_variables: dict[Pin, ScalarVariable] = {}
        for name, part in self.parts.items():
            for copy in self.structure.parts[name].copies:
                self._connect(name, copy, part, path)
        self._shown = {variable.reference: pin for pin, variable in self._host_variables.items()}

        self.results: dict[int, int] = {}
        self.feeds: dict[Pin, int] = {}
        self.fed_at: dict[Pin, SourceLine | None] = {}
        self.next_tick: int | None = None
        self._trace()
        if not configuration.model.__module__.startswith("chassisfmu.models."):  # Ours are known to repeat.
            self._check_repeats()

    def _check_repeats(self) -> None:
        first = dict(self.results), dict(self.feeds)
        self._trace()
        if first != (self.results, self.feeds):
            raise InputError(
                f"{scopes.place(self.structure.model, 'equations')} differs from one call to the next, but the FMU "
                "would repeat one call for ever. Draw random numbers outside it, and keep what must last in a State"
            )

    def scope(
        self,
        slot_for: scopes.SlotMaker,
        pin_slot_for: Callable[[Pin, ScalarVariable], Slot],
        reader: Callable[[Lookup], object] = lambda lookup: lookup,
    ) -> Definition:
        """Return the `self` of this class's methods. `reader` says what a table's name stands for."""

        def tables_of(template: "Template") -> scopes.TableReader:
            return lambda name: reader(template.lookup_for(name))

        parts: dict[str, list[Group]] = {}
        for name, part in self.parts.items():
            parts[name] = []
            for copy in self.structure.parts[name].copies:
                label = self.structure.parts[name].label(copy)
                slots = {v.reference: pin_slot_for(Pin(name, copy, v.reference), v) for v in part.interface.stored}
                members = scopes.members_of(part.interface, _by_reference(slots), tables_of(part), f"{label}.")
                parts[name].append(Group(label, members))
        return scopes.new_scope(self.interface, scopes.members_of(self.interface, slot_for, tables_of(self)), parts)

    def label(self, pin: Pin) -> str:
        variable = self.parts[pin.part].interface.variables[pin.reference]
        return f"{self.structure.parts[pin.part].label(pin.copy)}.{variable.target}"

    def _lookups_of(self, part: str) -> Callable[[str], Lookup]:
        host_names = self.structure.parts[part].host_names
        return lambda name: self.lookup_for(host_names[name])

    def _connect(self, name: str, copy: int, part: "Template", path: str) -> None:
        placement = self.structure.parts[name]
        for variable in part.interface.stored:
            pin = Pin(name, copy, variable.reference)
            if variable.role in ("derivative", "output"):
                self.wires[pin] = self._graph.node("argument", detail=(path, pin))
            if variable.role == "time":
                self._host_variables[pin] = self.interface.time[0]
            elif variable.declared_as in placement.host_names:
                index = variable.index + placement.added_index(variable.declared_as, copy)
                flat = placement.host_names[variable.declared_as]
                found = self.interface.find(flat, index, rate=variable.role == "derivative")
                if found is None:
                    raise InputError(
                        f"{placement.part.line}\n  {flat} has no element {list(index)} for {self.label(pin)}; "
                        "give both the same shape"
                    )
                self._host_variables[pin] = found

    def _trace(self) -> None:
        interface, graph = self.interface, self._graph
        slots = {variable.reference: self._slot(variable) for variable in interface.stored}
        pins: dict[Pin, Slot] = {}

        def pin_slot_for(pin: Pin, variable: ScalarVariable) -> Slot:
            pins[pin] = self._pin_slot(pin, variable, slots)
            return pins[pin]

        scope = self.scope(_by_reference(slots), pin_slot_for)
        scopes.run(scope, "equations")
        self._check_assigned([slots[variable.reference] for variable in interface.results])
        fed = {pin: slot for pin, slot in pins.items() if pin not in self.wires}
        self._check_fed(fed)
        nodes = graph.record([slots[v.reference].value for v in interface.results] + [s.value for s in fed.values()])
        count = len(interface.results)
        self.results = {v.reference: node for v, node in zip(interface.results, nodes[:count], strict=True)}
        self.feeds = dict(zip(fed, nodes[count:], strict=True))
        self.fed_at = {pin: slot.assigned_at for pin, slot in fed.items()}
        if self.structure.period:
            for slot in [*slots.values(), *pins.values()]:
                slot.refusal = f"assigns {slot.name}, but `update` may assign only its own class's held variables"
            self._trace_update(scope, slots)

    def _slot(self, variable: ScalarVariable) -> Slot:
        if variable.reference in self.knowns:
            return Slot(
                variable.name, self._graph.symbol(self.knowns[variable.reference]), scopes.refusal_for(variable)
            )
        pin = self._shown.get(variable.reference)
        return Slot(variable.target, None if pin is None else self._graph.symbol(self.wires[pin]))

    def _pin_slot(self, pin: Pin, variable: ScalarVariable, host_slots: Mapping[int, Slot]) -> Slot:
        label = self.label(pin)
        if pin in self.wires:
            return Slot(label, self._graph.symbol(self.wires[pin]), f"assigns {label}, which the part itself computes")
        if pin in self._host_variables:
            shown = self._host_variables[pin]
            hints = {
                "input": "take it out of the part's inputs= to drive it",
                "parameter": "give it in the part's values= or shares=, or declare it as an Input",
            }
            hint = hints.get(shown.role, "only its inputs can be assigned here")
            return Slot(label, host_slots[shown.reference].value, f"assigns the {shown.role} {label}; {hint}")
        is_optional = isinstance(variable.declaration, Input) and variable.declaration.optional
        return Slot(label, variable.start if is_optional else None)

    def _check_assigned(self, slots: list[Slot]) -> None:
        missing = [f"self.{slot.name}" for slot in slots if slot.value is None]
        if missing:
            where_to = scopes.place(self.structure.model, "equations")
            raise InputError(f"{where_to} must assign one value to each of {', '.join(missing[:10])}")

    def _check_fed(self, fed: Mapping[Pin, Slot]) -> None:
        problems = []
        for name, placement in self.structure.parts.items():
            open_pins = [pin for pin, slot in fed.items() if pin.part == name and slot.value is None]
            inputs = dict.fromkeys(self.parts[name].interface.variables[p.reference].declared_as for p in open_pins)
            if open_pins:
                problems.append(
                    f"{placement.part.line}\n  left open: {', '.join(map(self.label, open_pins[:10]))}. "
                    f"Write self.{self.label(open_pins[0])} = ... in {self.structure.model.__name__}.equations, "
                    f"or pass the part inputs={[*placement.part.inputs, *inputs]} to make them the FMU's"
                )
        if problems:
            raise InputError(*problems)

    def _trace_update(self, scope: Definition, slots: Mapping[int, Slot]) -> None:
        held = {v.reference: slots[v.reference] for v in self.interface.held if v.declared_as in self.structure.own}
        before = {reference: slot.value for reference, slot in held.items()}
        period = getattr(scope, str(self.structure.period))
        next_tick = scope.tick_origin + scope.tick_count * period
        late: Scalar = scope.time + _TIME_ROUNDING * period
        for slot in held.values():
            slot.refusal = ""
        scopes.run(scope, "update")
        scope.tick_count = maximum(scope.tick_count, floor((late - scope.tick_origin) / period)) + 1
        after = [where(late >= next_tick, slot.value, before[reference]) for reference, slot in held.items()]
        self.next_tick, *nodes = self._graph.record([next_tick, *after])
        self.results.update(zip(held, nodes, strict=True))


def _by_reference(slots: Mapping[int, Slot]) -> scopes.SlotMaker:
    return lambda variable: slots[variable.reference]


def _part_configuration(placement: Placement, host: Configuration) -> Configuration:
    layout, values = PartLayout(placement, host.layout), {}
    for name, declaration in placement.structure.declarations.items():
        if name not in placement.host_names and name in placement.part.values:  # an optional input that is left open
            try:
                values[name] = checked_value(name, declaration, placement.part.values[name], layout)
            except ValueError as error:
                raise InputError(f"{placement.part.line}\n  {error}") from None
        elif declaration.role not in ("state", "held", "output"):
            values[name] = getattr(layout, name)
    return Configuration(placement.structure.model, values)
