"""A system of FMUs: its components, what connects them, and their values. It is checked as it is put together."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from chassisfmu.engine.archive import Archive
from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.instance import Instance
from chassisfmu.engine.master import Port
from chassisfmu.engine.program import FileProgram
from chassisfmu.engine.sources import open_fmu
from chassisfmu.errors import InputError, suggestion
from chassisfmu.files.limits import check_count
from chassisfmu.systems.conversion import UNCHANGED, Scaling, Unit, unit_of

MAX_COMPONENTS = 200
MAX_CONNECTIONS = 2_000
SHORTEST_OWN_STEP, LONGEST_OWN_STEP = 1e-6, 1e5  # s

_SUBSCRIPTED = re.compile(r"(.*)\[([\d\s,:]{1,100})\]")


@dataclass
class System:
    components: dict[str, Fmu] = field(default_factory=dict)
    sources: dict[Port, Port] = field(default_factory=dict)  # the output that drives each connected input
    values: dict[Port, float | str] = field(default_factory=dict)  # parameters, and inputs that are not connected
    # The parameters and inputs that take another component's calculated parameter or constant, before the run.
    fixed_sources: dict[Port, tuple[Port, Scaling]] = field(default_factory=dict)
    scales: set[str] = field(default_factory=set)  # the components that were added to convert a signal
    steps: dict[str, float] = field(default_factory=dict)  # of the components that keep their own
    remarks: list[str] = field(default_factory=list)
    start_time: float = 0.0
    stop_time: float | None = None

    def add(self, name: str, fmu: Fmu, step: float | None = None) -> None:
        if name in self.components:
            raise InputError(f"there are two components named {name}")
        check_count(name, len(self.components) + 1, MAX_COMPONENTS, "components")
        if fmu.description.coSimulation is None:
            raise InputError(f"{name}: {fmu.name} has only Model Exchange; export it for Co-Simulation")
        if step is not None:
            if not SHORTEST_OWN_STEP <= step <= LONGEST_OWN_STEP:
                raise InputError(
                    f"{name}: step = {step:g} s must lie from {SHORTEST_OWN_STEP:g} to {LONGEST_OWN_STEP:g} s"
                )
            self.steps[name] = step
        is_loaded = any(other is fmu for other in self.components.values())
        needs_own_copy = is_loaded and fmu.description.coSimulation.canBeInstantiatedOnlyOncePerProcess
        self.components[name] = Fmu(FileProgram(Archive(fmu.content))) if needs_own_copy else fmu

    def connect(self, source: Port, target: Port, change: Scaling = UNCHANGED) -> None:
        for port, causality in ((source, "output"), (target, "input")):
            if port.variable.causality != causality:
                raise InputError(f"{port} is no {causality}; a connection leads from an output to an input")
        self._check_connection(source, target, change)
        is_unchanged = math.isclose(change.factor, 1, rel_tol=1e-12) and not change.offset
        self.sources[target] = source if is_unchanged else self._scaled(source, change)

    def connect_fixed(self, source: Port, target: Port, change: Scaling) -> None:
        """Connect a calculated parameter or a constant to a parameter or an input."""
        if target.variable.causality not in ("parameter", "input"):
            raise InputError(f"{target} cannot take {source}: it is no parameter and no input")
        self._check_connection(source, target, change)
        self.fixed_sources[target] = source, change

    def is_connected(self, port: Port) -> bool:
        return port in self.sources or port in self.fixed_sources

    def _check_connection(self, source: Port, target: Port, change: Scaling) -> None:
        check_count(str(target), len(self.sources) + len(self.fixed_sources) + 1, MAX_CONNECTIONS, "connections")
        if self.is_connected(target):
            raise InputError(f"{target} is connected twice")
        types = (source.variable.type, target.variable.type)
        if types[0] != types[1] or "String" in types:
            raise InputError(f"{source} is {types[0]} and {target} is {types[1]}; only numbers of one type connect")
        if not all(map(math.isfinite, change)) or (change != UNCHANGED and types[0] != "Real"):
            raise InputError(f"{source} to {target}: only a Real takes a factor, and it must be finite")

    def _scaled(self, source: Port, change: Scaling) -> Port:
        from chassisfmu.systems.scale import Scale  # slow to import, and seldom needed

        name = f"scale{len(self.scales) + 1}"
        while name in self.components:
            name += "_"
        fmu = self.components[next(iter(self.scales))] if self.scales else open_fmu(Scale)
        self.add(name, fmu)
        self.scales.add(name)
        given, factor, offset, result = (Port(name, fmu.variables[key]) for key in ("u", "factor", "offset", "y"))
        self.values |= {factor: change.factor, offset: change.offset}
        self.sources[given] = source
        return result

    def set(self, port: Port, value: float | str) -> None:
        kind = port.variable.type
        if not port.variable.is_settable:
            raise InputError(f"{port} cannot be set: it is no parameter and no input")
        if isinstance(value, str) != (kind == "String"):
            raise InputError(f"{port} is {kind}, and cannot be {value!r:.60}")
        if not isinstance(value, str):
            is_whole = abs(value) < 2**31 and value == round(value)
            if not {"Real": math.isfinite(value), "Integer": is_whole, "Boolean": value in (0, 1)}[kind]:
                raise InputError(f"{port} is {kind}, and cannot be {value:g}")
            lowest, highest = port.variable.limits
            # Ours check for themselves. Another FMU may clamp the value, or use it all the same.
            if not (lowest <= value <= highest or self.components[port.component].is_ours):
                raise InputError(f"{port} = {value:g} is outside its FMU's range from {lowest:g} to {highest:g}")
        self.values[port] = value

    def start(self, name: str, instance: Instance) -> None:
        """Give a new instance of a component its values, and take it into initialisation mode."""
        for (component, variable), value in self.values.items():
            if component == name and isinstance(value, str):
                instance.fmi.setString([variable.reference], [value])
            elif component == name:
                instance.set(variable, float(value))
        instance.fmi.setupExperiment(startTime=self.start_time)
        instance.fmi.enterInitializationMode()

    def unit(self, port: Port) -> Unit:
        return unit_of(self.components[port.component], port.variable)

    def ports(self, causality: str) -> list[Port]:
        """Return the numeric inputs or outputs of the user's components."""
        return [
            Port(name, variable)
            for name, fmu in self.components.items()
            for variable in fmu.variables.values()
            if variable.causality == causality and variable.type != "String" and name not in self.scales
        ]

    def find(self, name: str, causality: str = "") -> list[Port]:
        """Return what "car.vx", "car.WhlOmega" or "car.WhlOmega[3:4]" names, in row-major order."""
        owners = [component for component in self.components if name.startswith(f"{component}.")]
        if not owners:
            hint = suggestion(name.partition(".")[0], self.components)
            raise InputError(f"{name!r} must be COMPONENT.VARIABLE, and names no component; {hint}")
        component = max(owners, key=len)
        fmu, local = self.components[component], name[len(component) + 1 :]
        if local in fmu.variables:
            return [Port(component, fmu.variables[local])]
        subscripted = _SUBSCRIPTED.fullmatch(local)
        variables = fmu.find(subscripted[1] if subscripted else local, causality)
        ports = sorted((Port(component, variable) for variable in variables), key=indices)
        return _selected(name, ports, subscripted[2].split(",")) if subscripted else ports


def indices(port: Port) -> tuple[int, ...]:
    found = re.search(r"\[(\d{1,9}(?:, ?\d{1,9})*)\]$", port.variable.name)
    return tuple(map(int, found[1].split(","))) if found else ()


def _selected(name: str, ports: Sequence[Port], subscripts: Sequence[str]) -> list[Port]:
    """Subscripts are Modelica's: 3, 3:4 with both ends, or a lone colon for all."""
    first, last = ports[0], ports[-1]
    beyond = InputError(f"{name}: there is only {first}" + (f" to {last}" if len(ports) > 1 else ""))
    if len(subscripts) != len(indices(first)):
        raise beyond
    for axis, subscript in enumerate(subscripts):
        bounds = re.fullmatch(r"\s*(?:(\d+)(?:\s*:\s*(\d+))?|:)\s*", subscript)
        if not bounds:
            raise InputError(f"{name}: write a subscript like 3 or 3:4, or : for all")
        if bounds[1]:
            low, high = int(bounds[1]), int(bounds[2] or bounds[1])
            ports = [port for port in ports if low <= indices(port)[axis] <= high]
            if not ports or len({indices(port)[axis] for port in ports}) != high - low + 1:
                raise beyond
    return list(ports)
