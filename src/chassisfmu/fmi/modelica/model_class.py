"""A traced model as a Modelica class. Every equation is one call into the binary, with just what it depends on."""

from collections.abc import Iterable, Iterator

from chassisfmu.fmi.model_description import headline
from chassisfmu.fmi.modelica import syntax
from chassisfmu.fmi.modelica.calls import INTERNAL, Calls, Purpose
from chassisfmu.fmi.modelica.components import FIXED_ROLES, Component, ComponentGroup, components_of
from chassisfmu.fmi.modelica.event_equations import EventEquations
from chassisfmu.fmi.modelica.icon import GROUP_ICON, Icon
from chassisfmu.fmi.reference import documentation_body
from chassisfmu.modelling.roles import role_map_of
from chassisfmu.tracing.kernels import Trace
from chassisfmu.tracing.trace.interface import ScalarVariable

_CONNECTORS = "Modelica.Blocks.Interfaces"
_FLANGE = "Modelica.Mechanics.Rotational.Interfaces.Flange_a"
_CHECK_BOX = 'Evaluate = true, HideResult = true, choices(checkBox = true), Dialog(group = "Connectors")'


class ModelClass:
    """`binaries` is the URI of the folder that holds a binary for each platform."""

    def __init__(self, trace: Trace, name: str, guid: str, binaries: str) -> None:
        self._trace, self._name, self._guid, self._binaries = trace, name, guid, binaries
        self._root = root = components_of(trace)
        self._components = root.all_components()

        self._wheels = _wheels(trace)
        self._flange = root.names.claim("wheel") if self._wheels else None
        self._torques = {torque.reference for _, torque in self._wheels}
        # For each conditional input: the parameter that shows it, and its protected twin that always exists.
        self._switches: dict[str, str] = {}
        self._twins: dict[str, str] = {}
        for group in root.all_groups():
            for component in filter(self._is_input_port, group.components):
                if self._wheels or getattr(component.declaration, "optional", False):
                    self._switches[component.path] = group.claim_path(f"use_{component.name}")
                    self._twins[component.path] = root.names.claim(f"{component.path.replace('.', '_')}_internal")

        self._calls = Calls(root.names.claim("binary"), self._components, self._twins)
        self._events = EventEquations(trace, root.names, self._calls)

        inputs = [component.name for component in root.components if self._is_input_port(component)]
        outputs = [component.name for component in root.components if component.variables[0].is_output]
        outputs += [group.name for group in root.groups.values() if _has_signals(group)]
        self._icon = Icon(inputs, outputs, self._flange, self._switches)

    def files(self) -> dict[str, str]:
        """Return the class and the functions that it calls, by path in the package."""
        return {f"{self._name}.mo": self._text(), **self._calls.function_files()}

    def _text(self) -> str:
        # The equations come first, because the binary's declaration lists their calls.
        initial_equations, equations = list(self._initial_equations()), list(self._equations())
        description = headline(self._trace.configuration.model)
        sections = {
            f"model {self._name} {syntax.string(description)}": self._public(),
            "protected": self._protected(),
            "initial equation": initial_equations,
            "equation": equations,
        }
        lines = ["within ChassisFmu;"]
        for heading, body in sections.items():
            lines += [heading, *_indented(body)]
        lines += [
            f"  annotation(\n    {self._icon.annotation(self._name)},",
            f"    Documentation(info = {syntax.string(self._documentation())}));",
            f"end {self._name};\n",
        ]
        return "\n".join(lines)

    def _is_input_port(self, component: Component) -> bool:
        return component.role == "input" and component.variables[0].reference not in self._torques

    # Declarations

    def _public(self) -> Iterator[str]:
        yield from self._members(self._root)
        if self._flange:
            yield (
                f"{_FLANGE} {self._flange}[{len(self._wheels)}] "
                f'"The wheels\' hubs; positive is forward"{self._icon.placement(self._flange)};'
            )

    def _members(self, group: ComponentGroup) -> Iterator[str]:
        for component in group.components:
            if switch := self._switch_name(component):
                description = syntax.string(f"Show the connector {component.name}; without it, its default holds")
                yield f"parameter Boolean {switch} = false {description} annotation({_CHECK_BOX});"
            yield f"{self._declaration(component)} {component.description}{self._icon.placement(component.path)};"
        for inner in group.groups.values():
            # A record cannot hold connectors, and a model would have to hold their equations.
            kind, class_name = "connector" if _has_signals(inner) else "record", group.names.claim(f"{inner.name}Group")
            yield f"{kind} {class_name}"
            yield from _indented([*self._members(inner), f"annotation({GROUP_ICON});"])
            yield f"end {class_name};"
            yield f"{class_name} {inner.name}{self._icon.placement(inner.path)};"

    def _declaration(self, component: Component) -> str:
        type_name = component.declaration.type
        if component.role in FIXED_ROLES:
            return f"{component.role} {type_name} {component.declared()} = {component.value}"
        if self._is_input_port(component):
            condition = f" if {switch}" if (switch := self._switch_name(component)) else ""
            return f"{_CONNECTORS}.{type_name}Input {component.declared(start=True)}{condition}"
        declared = component.declared(start=component.role == "state")
        if component.variables[0].is_output:
            return f"{_CONNECTORS}.{type_name}Output {declared}"
        return f"{'output ' if '.' in component.path else ''}{type_name} {declared}"

    def _switch_name(self, component: Component) -> str:
        return self._switches.get(component.path, "").rpartition(".")[2]

    def _protected(self) -> Iterator[str]:
        parameters = [v for v in self._trace.interface.parameters if v.role == "parameter"]
        folder = f"Modelica.Utilities.Files.loadResource({syntax.string(self._binaries)})"
        identity = f"{syntax.string(self._trace.configuration.name)}, {syntax.string(self._guid)}"
        yield f"parameter {INTERNAL}.Binary {self._calls.binary} = {INTERNAL}.Binary(getInstanceName(), {folder},"
        yield f"  {identity}, {self._calls.arrays(parameters)},"
        yield f"  {syntax.array(self._calls.table)});"
        for component in self._components:
            if twin := self._twins.get(component.path):
                yield f"{_CONNECTORS}.{component.declaration.type}Input {component.declared(twin)};"
        yield from self._events.declarations

    # Equations

    def _initial_equations(self) -> Iterator[str]:
        calls, dependencies = self._calls, self._trace.initial_dependencies
        for state in self._trace.interface.states:
            yield f"{calls.name(state)} = {calls.value(Purpose.START, state, dependencies[state.reference])};"
        yield from self._events.initial_equations

    def _equations(self) -> Iterator[str]:
        calls, interface, dependencies = self._calls, self._trace.interface, self._trace.dependencies
        for component in self._components:
            yield from self._port_equations(component)
        for number, (speed, torque) in enumerate(self._wheels, 1):
            yield f"der({self._flange}[{number}].phi) = {calls.name(speed)};"
            yield f"{calls.name(torque)} = {self._flange}[{number}].tau;"
        for state, derivative in zip(interface.states, interface.derivatives, strict=True):
            knowns = dependencies[derivative.reference]
            yield f"der({calls.name(state)}) = {calls.value(Purpose.RESULT, derivative, knowns)};"
        for output in interface.outputs:
            yield f"{calls.name(output)} = {calls.value(Purpose.RESULT, output, dependencies[output.reference])};"
        yield from self._events.equations
        yield f"{INTERNAL}.check({calls.binary}, {calls.arrays(interface.point)});"

    def _port_equations(self, component: Component) -> Iterator[str]:
        if twin := self._twins.get(component.path):
            yield f"connect({component.path}, {twin});"
            yield f"if not {self._switches[component.path]} then {twin} = {component.value}; end if;"
        if component.role not in FIXED_ROLES and not self._is_input_port(component):
            zero = syntax.number(0, component.declaration.type)
            yield from (f"{component.path}{syntax.subscripts(index)} = {zero};" for index in component.absent)

    def _documentation(self) -> str:
        notes = []
        if self._flange:
            speed, torque = (variable.declared_as for variable in self._wheels[0])
            notes.append(
                f"Each flange of {self._flange} turns at its wheel's {speed}, and gives it {torque}. The wheel's "
                "inertia is in this class. A flange may stay unconnected."
            )
        if self._switches:
            notes.append(
                f"{next(iter(self._switches.values()))} = true shows that input's connector, and so on. Without it the "
                "default holds, and Modelica drops whatever is connected or bound to that input."
            )
        return f"<html>\n{documentation_body(self._trace.configuration, notes)}\n</html>"


def _wheels(trace: Trace) -> list[tuple[ScalarVariable, ScalarVariable]]:
    """Return each wheel's speed and drive torque, if the model's roles name both."""
    interface, roles = trace.interface, role_map_of(trace.configuration).names
    speeds = [v for v in interface.states + interface.outputs if v.declared_as == roles.get("wheel_speed")]
    torques = [v for v in interface.inputs if v.declared_as == roles.get("drive_torque")]
    return list(zip(speeds, torques, strict=True)) if len(speeds) == len(torques) else []


def _has_signals(group: ComponentGroup) -> bool:
    return any(component.role not in FIXED_ROLES for component in group.all_components())


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]
