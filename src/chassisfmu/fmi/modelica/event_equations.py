"""The events of a Modelica class: its parts' ticks, and where its equations switch. No solver then steps over them."""

from chassisfmu.fmi.modelica.calls import Calls, Purpose
from chassisfmu.fmi.modelica.syntax import Namespace
from chassisfmu.tracing.kernels import Trace
from chassisfmu.tracing.trace.interface import ScalarVariable


class EventEquations:
    """The lines that events add to the class's protected part, its initial equations and its equations."""

    def __init__(self, trace: Trace, names: Namespace, calls: Calls) -> None:
        self._trace, self._names, self._calls = trace, names, calls
        self.declarations: list[str] = []
        self.initial_equations: list[str] = []
        self.equations: list[str] = []
        after_tick = [self._add_ticks()] if trace.interface.held else []
        if trace.event_dependencies("time_switches"):
            self._add_time_switches(after_tick)
        if indicators := trace.event_dependencies("indicators"):
            self._add_indicators(indicators)

    def _add_ticks(self) -> str:
        """Return the condition that rises at each tick.

        A tick waits one round of the event, and reads the values from before that round. So it sees an input that
        jumps at the same instant, and feeding a held variable back makes no algebraic loop.
        """
        trace, calls = self._trace, self._calls
        start, is_due = self._names.claim("startTime"), self._names.claim("isTickDue")
        self.declarations += [f'parameter Real {start}(unit = "s", fixed = false);', f"Boolean {is_due};"]
        self.initial_equations += [f"{start} = time;", f"pre({is_due}) = false;"]
        samples = (f"sample({start}, {calls.name(period)})" for period in _periods(trace))
        self.equations += [f"{is_due} = {' or '.join(samples)};", f"when pre({is_due}) then"]
        for held in trace.interface.held:
            at_start = calls.value(Purpose.START, held, trace.initial_dependencies[held.reference])
            self.initial_equations.append(f"pre({calls.name(held)}) = {at_start};")
            self.equations.append(f"  {calls.name(held)} = {calls.value(Purpose.TICK, held, trace.interface.point)};")
        self.equations.append("end when;")
        return f"pre({is_due})"

    def _add_time_switches(self, after_tick: list[str]) -> None:
        time = self._names.claim("nextSwitch")
        self.declarations.append(f'discrete Real {time}(unit = "s", start = 0, fixed = true);')
        self.equations += [
            f"when {{{', '.join(['initial()', f'time >= pre({time})', *after_tick])}}} then",
            f"  {time} = {self._calls.call(Purpose.NEXT_SWITCH, 0, self._trace.interface.held)};",
            "end when;",
        ]

    def _add_indicators(self, indicators: list[list[int]]) -> None:
        sides = self._names.claim("isPositive")
        self.declarations.append(f'Boolean {sides}[{len(indicators)}] "Only there to make events";')
        for number, references in enumerate(indicators):
            indicator = self._calls.call(
                Purpose.INDICATOR, number, [self._trace.interface.point[i] for i in references]
            )
            self.equations.append(f"{sides}[{number + 1}] = {indicator} > 0;")


def _periods(trace: Trace) -> list[ScalarVariable]:
    """They are the parameters that the next tick's time follows from."""
    graph = trace.assembly.graph
    (positions,) = graph.sources(graph.kernels["next_tick"].outputs["time"], trace.assembly.parameters)
    return [trace.interface.parameters[position] for position in positions]
