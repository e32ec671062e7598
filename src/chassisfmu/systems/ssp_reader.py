"""An SSP 1.0 or 2.0 as one flat system. A component in a subsystem is named SUBSYSTEM.COMPONENT."""

import math
from collections import ChainMap
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from lxml.etree import QName
from lxml.etree import _Element as Element

from chassisfmu.engine.master import Port
from chassisfmu.errors import InputError, naming, suggestion
from chassisfmu.files import UnitError
from chassisfmu.files.limits import check_count
from chassisfmu.systems.conversion import UNCHANGED, Scaling, Unit, conversion, defined_unit
from chassisfmu.systems.ssp_package import SspPackage
from chassisfmu.systems.system import MAX_CONNECTIONS, System

MAX_DEPTH = 10
MAX_BINDING_ITEMS = 200_000  # each value, each element around one, and each place that one goes to
_FMU_TYPE = "application/x-fmu-sharedlibrary"
_MAX_REMARKS = 20
_FIXED_KINDS = ("calculatedParameter", "constant")
_OUTWARD_KINDS = ("output", "local", *_FIXED_KINDS)
_NUMBER_TYPES = (
    *("Real", "Float64", "Float32", "Integer"),
    *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
)
_TYPES = (*_NUMBER_TYPES, "Boolean", "String", "Enumeration", "Binary", "Clock")

Item = TypeVar("Item")


class _Connector(NamedTuple):
    kind: str
    unit: Unit
    port: Port | None  # None on a system's border


class _Link(NamedTuple):
    source: str
    connection: Element


def read_ssp(path: Path) -> System:
    package = SspPackage(path)
    with naming(str(path)):
        return _Reader(package).system


class _Reader:
    """Connectors go by their full names, such as rear.motor.torque."""

    def __init__(self, package: SspPackage) -> None:
        self._package, self.system = package, System()
        root = package.description()
        top = root.find("{*}System")
        if QName(root).localname != "SystemStructureDescription" or top is None:
            raise InputError("holds no SystemStructureDescription with a System")
        _check_version(root)
        self._units = _units(root)
        self._connectors: dict[str, _Connector] = {}
        self._links: dict[str, _Link] = {}
        self._bindings: list[tuple[int, str, Element]] = []
        self._binding_items = 0
        self._read_system(top, "", 0)

        self._fed_by: dict[str, list[tuple[Port, Scaling]]] = {}
        for name, connector in self._connectors.items():
            if connector.port and name in self._links:
                self._join(name, connector.port)
        # A higher level goes before a lower one, and a later binding before an earlier one.
        for _, prefix, binding in sorted(self._bindings, key=lambda entry: -entry[0]):
            self._apply(binding, prefix)
        experiment = root.find("{*}DefaultExperiment")
        if experiment is not None:
            self.system.start_time = _number(experiment, "startTime", 0.0)
            self.system.stop_time = _number(experiment, "stopTime") if experiment.get("stopTime") else None

    def _read_system(self, element: Element, prefix: str, depth: int) -> None:
        check_count(_line(element), depth, MAX_DEPTH, "levels of subsystems")
        self._read_element(element, prefix, depth, None)
        for child in element.iterfind("{*}Elements/*"):
            name, tag = prefix + _text(child, "name"), QName(child).localname
            if tag == "System":
                self._read_system(child, f"{name}.", depth + 1)
            elif tag == "Component" and child.get("type", _FMU_TYPE) == _FMU_TYPE:
                with naming(f"{name:.200}"):
                    fmu = self._package.fmu(_text(child, "source"))
                step = child.find("{*}Annotations/{*}Annotation/{*}StepSizeHint")  # libcosim's; SSP itself has none
                self.system.add(name, fmu, None if step is None else _number(step, "value"))
                self._read_element(child, f"{name}.", depth + 1, name)
                if child.get("implementation") == "ModelExchange":
                    self.system.remarks.append(f"{name}: the SSP asks for Model Exchange, but it is co-simulated")
            else:
                raise InputError(f"{_line(child)}: {name:.200} is no FMU and no System; nothing else is supported")
        for connection in element.iterfind("{*}Connections/{*}Connection"):
            with naming(_line(connection)):
                self._read_connection(connection, prefix)

    def _read_element(self, element: Element, prefix: str, depth: int, component: str | None) -> None:
        for connector in element.iterfind("{*}Connectors/{*}Connector"):
            name, typed = _text(connector, "name"), _typed(connector)
            stated = "" if typed is None else typed.get("unit", "")
            unit, port = self._units.get(stated, Unit(stated)), None
            if component is not None:
                variables = self.system.components[component].variables
                if name not in variables:
                    hint = suggestion(name[:200], variables)
                    raise InputError(f"{_line(connector)}: {component} has no variable {name!r:.200}; {hint}")
                port = Port(component, variables[name])
                if port.variable.unit:
                    if not _is_same_size(unit, self.system.unit(port)):
                        self._remark(f"the SSP has {port} in {stated:.60}; its FMU's {port.variable.unit} holds")
                    unit = self.system.unit(port)
            self._connectors[prefix + name] = _Connector(_text(connector, "kind"), unit, port)
        self._bindings += [(depth, prefix, one) for one in element.iterfind("{*}ParameterBindings/{*}ParameterBinding")]

    def _read_connection(self, connection: Element, prefix: str) -> None:
        """Start and end say nothing of the direction. That follows from the connectors' kinds."""
        if connection.get("startIndices") or connection.get("endIndices"):
            raise InputError("array connectors are not supported; give each element a connector")
        by_role = {}
        for end in ("start", "end"):
            element = connection.get(f"{end}Element")
            name = prefix + (f"{element}." if element else "") + _text(connection, f"{end}Connector")
            if name not in self._connectors:
                raise InputError(f"there is no connector {name:.200}; {suggestion(name[:200], self._connectors)}")
            sends_outwards = self._connectors[name].kind in _OUTWARD_KINDS
            by_role["source" if sends_outwards == bool(element) else "target"] = name
        if len(by_role) != 2:
            raise InputError("a connection must lead from an output to an input")
        source, target = by_role["source"], by_role["target"]
        if target in self._links:
            raise InputError(f"{target} is connected twice")
        check_count(target, len(self._links) + 1, MAX_CONNECTIONS, "connections")
        self._links[target] = _Link(source, connection)

    def _join(self, target: str, port: Port) -> None:
        """Follow the connections back across the systems' borders, to an FMU or to a connector that has a value."""
        chain = [target]
        while chain[-1] in self._links and (len(chain) == 1 or not self._connectors[chain[-1]].port):
            chain.append(self._links[chain[-1]].source)
            if len(chain) > 10 * MAX_DEPTH:
                raise InputError(f"the connections to {target} run in a circle")
        kind, _, origin = self._connectors[chain[-1]]
        if origin and kind in _FIXED_KINDS:
            self.system.connect_fixed(origin, port, self._change_along(chain))
        elif origin:
            self.system.connect(origin, port, self._change_along(chain))
        else:
            for length, border in enumerate(chain[1:], 2):
                self._fed_by.setdefault(border, []).append((port, self._change_along(chain[:length])))

    def _change_along(self, chain: list[str]) -> Scaling:
        """`chain` runs against the signal. A connector that states no unit passes its source's on."""
        change, unit = UNCHANGED, self._connectors[chain[-1]].unit
        for name in reversed(chain[:-1]):
            connection, next_unit = self._links[name].connection, self._connectors[name].unit
            change = change.then(_change(connection, unit, next_unit, name))
            keeps_unit = not next_unit.name and not _is_set(connection, "suppressUnitConversion")
            unit = unit if keeps_unit else next_unit
        return change

    def _apply(self, binding: Element, prefix: str) -> None:
        values, mapping = self._content(binding, "{*}ParameterValues/*"), binding.find("{*}ParameterMapping")
        entries: dict[str, list[Element]] = {}
        if mapping is not None:
            self._counted(list(self._content(mapping, "*")))
            for entry in self._content(mapping, "*").iterfind("{*}MappingEntry"):
                entries.setdefault(_text(entry, "source"), []).append(entry)
        self._counted([binding, *values.iter()])
        unmapped = []
        units = ChainMap(_units(values), self._units)
        for parameter in values.iterfind("{*}Parameters/{*}Parameter"):
            name = binding.get("prefix", "") + _text(parameter, "name")
            with naming(f"the value of {name:.200}"):
                if mapping is None:
                    self._set(prefix + name, parameter, parameter, units)
                elif name not in entries:
                    unmapped.append(f"{name:.60}")
                for entry in self._counted(entries.get(name, [])):
                    self._set(prefix + _text(entry, "target"), parameter, entry, units)
        if unmapped:
            listed = ", ".join(unmapped[:10]) + (", ..." if len(unmapped) > 10 else "")
            self._remark(f"the SSP's mapping in {_line(binding)} leaves out {listed}; only what is mapped is applied")

    def _set(self, name: str, parameter: Element, entry: Element, units: Mapping[str, Unit]) -> None:
        """`entry` is the mapping's, or else the parameter itself."""
        targets = [(port, self.system.unit(port), UNCHANGED) for port in self._variables(name)]
        for port, change in self._fed_by.get(name, []):
            unit = self._connectors[name].unit
            targets.append((port, unit if unit.name else self.system.unit(port), change))
        if not targets:  # The standard says to ignore it.
            if name not in self._connectors:
                self._remark(f"the SSP has a value for {name:.200}, which matches no variable")
            return
        typed = _typed(parameter)
        if typed is None or QName(typed).localname in ("Binary", "Clock"):
            raise InputError("an FMI 2.0 variable takes only a number, a Boolean, a String or an Enumeration")
        stated = typed.get("unit", "")
        for port, unit, change in self._counted(targets):
            value = self._value(typed, port)
            converted = _change(entry, units.get(stated, Unit(stated)), unit, name).then(change)
            self.system.set(port, value if isinstance(value, str) else converted.of(value))

    def _value(self, typed: Element, port: Port) -> float | str:
        kind = QName(typed).localname
        if kind in _NUMBER_TYPES:
            return _number(typed, "value")
        if kind == "Boolean":
            return float(_is_set(typed, "value"))
        text = _stated_text(typed)
        return text if kind == "String" else self._item_number(port, text)

    def _item_number(self, port: Port, item: str) -> float:
        """An enumeration's item has the number that the variable's own type gives it."""
        variables = self.system.components[port.component].description.modelVariables
        declared = next(variable for variable in variables if variable.name == port.variable.name)
        if declared.type != "Enumeration":
            raise InputError(f"{port} is {declared.type}, and cannot be the enumeration's item {item!r:.60}")
        numbers = {known.name: float(known.value) for known in declared.declaredType.items}
        if item not in numbers:
            raise InputError(f"{port} has no item {item!r:.60}; {suggestion(item[:200], numbers)}")
        return numbers[item]

    def _variables(self, name: str) -> list[Port]:
        """Names may hold dots, so several variables may have one full name. A value goes to them all."""
        return [
            Port(component, variable)
            for component, fmu in self.system.components.items()
            if name.startswith(f"{component}.") and (variable := fmu.variables.get(name[len(component) + 1 :]))
        ]

    def _content(self, element: Element, inline: str) -> Element:
        """Return the parameter set or the mapping that an element holds, or names as a file."""
        has_own_type = element.get("type", "application/x-ssp-").startswith("application/x-ssp-")
        if element.get("sourceBase") == "component" or not has_own_type:
            raise InputError(f"{_line(element)}: only .ssv and .ssm files in the SSP itself are supported")
        source = element.get("source")
        content = self._package.xml(source) if source else element.find(inline)
        if content is None:
            raise InputError(f"{_line(element)}: has neither a source nor any content")
        _check_version(content)
        return content

    def _remark(self, text: str) -> None:
        if len(self.system.remarks) <= _MAX_REMARKS:
            self.system.remarks.append(
                text if len(self.system.remarks) < _MAX_REMARKS else "the SSP has more like these"
            )

    def _counted(self, items: list[Item]) -> list[Item]:
        """Bindings can name one file many times over, so their work is counted and not their bytes."""
        self._binding_items += len(items)
        check_count("the parameter bindings", self._binding_items, MAX_BINDING_ITEMS, "items")
        return items


def _check_version(root: Element) -> None:
    """A later version could state things that would be overlooked here."""
    version = root.get("version", "1.0")
    if version.partition(".")[0] not in ("1", "2") and not version.startswith("Draft"):
        raise InputError(f"{_line(root)}: is of SSP {version:.60}, and only 1.0 and 2.0 are supported")


def _typed(element: Element) -> Element | None:
    """Return the child that gives a connector's or a parameter's type."""
    if element.find(".//{*}Dimension") is not None:
        raise InputError(f"{_line(element)}: {_text(element, 'name'):.200} is an array; give each element by itself")
    return next(element.iterchildren(*(f"{{*}}{name}" for name in _TYPES)), None)


def _stated_text(typed: Element) -> str:
    """SSP 2.0 may give a text or an item's name in a child."""
    texts = [holder.attrib["value"] for holder in (typed, *typed.iterfind("{*}Value")) if "value" in holder.attrib]
    if len(texts) != 1:
        raise InputError(f"{_line(typed)}: has {len(texts)} values, where one is needed")
    return str(texts[0])


def _is_same_size(first: Unit, second: Unit) -> bool:
    try:
        change = conversion(first, second)
    except UnitError:
        return False
    return math.isclose(change.factor, 1) and not change.offset


def _change(element: Element, source: Unit, target: Unit, place: str) -> Scaling:
    """Return what a connection or a mapping does to a value: convert its unit, and then transform it."""
    try:
        change = UNCHANGED if _is_set(element, "suppressUnitConversion") else conversion(source, target)
    except UnitError:
        raise InputError(
            f"{_line(element)}: {place:.200} is in {target.name:.60}, and gets a value in {source.name:.60}; "
            'if that is right, set suppressUnitConversion="true"'
        ) from None
    for child in element:
        tag = QName(child).localname
        if tag == "LinearTransformation":
            change = change.then(Scaling(_number(child, "factor", 1.0), _number(child, "offset", 0.0)))
        elif tag.endswith("Transformation"):
            raise InputError(f"{_line(child)}: {tag} is not supported")
    return change


def _units(root: Element) -> dict[str, Unit]:
    units = {}
    for base in root.iterfind("{*}Units/{*}Unit/{*}BaseUnit"):
        name = _text(base.getparent(), "name")
        units[name] = defined_unit(name, {key: _number(base, key) for key in base.attrib})
    return units


def _line(element: Element) -> str:
    return f"line {element.sourceline}"


def _text(element: Element, attribute: str) -> str:
    text = element.get(attribute)
    if not text:
        raise InputError(f"{_line(element)}: {QName(element).localname} has no {attribute}")
    return text


def _number(element: Element, attribute: str, default: float | None = None) -> float:
    if default is not None and attribute not in element.attrib:
        return default
    text = _text(element, attribute)
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    raise InputError(f"{_line(element)}: {attribute}={text!r:.60} is no finite number")


def _is_set(element: Element, attribute: str) -> bool:
    text = element.get(attribute, "false").strip()
    if text not in ("true", "false", "1", "0"):
        raise InputError(f"{_line(element)}: {attribute}={text!r:.60} must be true or false")
    return text in ("true", "1")
