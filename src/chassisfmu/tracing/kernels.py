"""A configured model as the kernels that both kinds of FMU run."""

import functools
from collections.abc import Sequence
from typing import Literal

import casadi
import numpy as np

from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.maths import Scalar, Signal, column, minimum, signals, where
from chassisfmu.tracing.solve.events import define_events, define_within_limits
from chassisfmu.tracing.solve.integration import define_integrators, longest_substep
from chassisfmu.tracing.trace.assembly import CASADI_LOCK, Assembly
from chassisfmu.tracing.trace.interface import ScalarVariable
from chassisfmu.tracing.trace.wiring import Wiring

# What the kernels are for. Stepping needs a solver, and linearising the tangents by inputs and states.
# An export has both, and also events and the tangents by parameters.
Use = Literal["stepping", "linearising", "export"]
Dependencies = dict[int, list[ScalarVariable]]


class Trace:
    """The kernels are in `graph`.

    initial(point) -> held variables and states, derivatives(point) -> derivatives, evaluate(point) -> results.
    A sampled model has next_tick(point) -> its time, and tick(point) -> held variables.
    As its use needs, there are also tangents of these, and the kernels of `integration` and `events`.
    """

    def __init__(self, configuration: Configuration, use: Use = "export") -> None:
        self.configuration, self.use = configuration, use
        self.max_substep = longest_substep(configuration.model)
        self.is_linear = False
        with CASADI_LOCK:
            self.assembly = assembly = Assembly(configuration)
            self.graph = graph = assembly.graph
            self.interface = interface = assembly.interface
            self.tables = assembly.tables
            self._point = point = graph.symbols(assembly.point)
            rates = assembly.results[: len(interface.states)]

            graph.define("derivatives", {"point": point}, {"rates": graph.symbols(rates)})
            graph.define("initial", {"point": point}, {"states": graph.symbols(assembly.start.nodes)})
            graph.define("evaluate", {"point": point}, {"results": graph.symbols(assembly.results)})
            self._after_tick = assembly.held_after_tick()
            if interface.held:
                next_tick = functools.reduce(minimum, graph.symbols(assembly.next_ticks()))
                graph.define("next_tick", {"point": point}, {"time": [next_tick]})
                graph.define("tick", {"point": point}, {"held": graph.symbols(self._after_tick)})
            self.repeated = list(assembly.repeated())
            if use != "linearising":
                self.is_linear = define_integrators(graph, interface, configuration.model, point, rates)
            if use != "stepping":
                self._define_tangent("tangent", graph.expressions(assembly.results))
                if interface.held:
                    self._define_tangent("tick_tangent", graph.expressions(self._after_tick))
            if use == "export":
                self._define_tangent("initial_tangent", assembly.start.differentiable())
                define_events(graph, interface, point)
            elif use == "linearising":
                define_within_limits(graph, interface, point)

    @functools.cached_property
    def packed_tables(self) -> tuple[np.ndarray, list[int]]:
        return self.tables.pack(self.configuration.values)

    @functools.cached_property
    def dependencies(self) -> Dependencies:
        """The variables that each held variable, state and result follows from while the model runs."""
        return self._dependencies_in(self.assembly.wiring)

    @functools.cached_property
    def initial_dependencies(self) -> Dependencies:
        """Those that it follows from at the start."""
        with CASADI_LOCK:
            return self._dependencies_in(self.assembly.start.wiring())

    @functools.cached_property
    def tick_dependencies(self) -> Dependencies:
        """Those that each held variable follows from in a tick."""
        return self._dependencies([held.reference for held in self.interface.held], self._after_tick)

    def _define_tangent(self, name: str, values: Sequence[Scalar]) -> None:
        count, parameters = len(self._point), self.graph.symbols(self.assembly.parameters)
        seeds = self.graph.arguments("seeds", count + len(parameters))

        def along(knowns: Sequence[Signal], direction: Sequence[Signal]) -> Sequence[Scalar]:
            if not (values and knowns):
                return [0.0] * len(values)
            return signals(casadi.jtimes(column(values), column(knowns), column(direction)))

        changes = along(self._point, seeds[:count])
        if self.use == "export":
            # An exponent or a root may have no derivative by its parameter. That must not spoil a solver's Jacobian.
            asks_parameters = sum(abs(seed) for seed in seeds[count:]) > 0
            changes = [
                by_point + where(asks_parameters, by_parameters, 0)
                for by_point, by_parameters in zip(changes, along(parameters, seeds[count:]), strict=True)
            ]
        self.graph.define(name, {"point": self._point, "seeds": seeds}, {"changes": changes})

    def _dependencies_in(self, wiring: Wiring) -> Dependencies:
        interface = self.interface
        references = [variable.reference for variable in interface.held + interface.states + interface.results]
        with CASADI_LOCK:
            return self._dependencies(references, wiring.nodes(self.assembly.root, references))

    def _dependencies(self, references: Sequence[int], nodes: Sequence[int]) -> Dependencies:
        """CasADi finds what cancels. A run is spared the wait for that: FMI allows a dependency too many."""
        knowns = self.interface.point + self.interface.parameters
        with CASADI_LOCK:
            if self.use == "export":
                nodes = self.graph.record(self.graph.expressions(nodes))
            sources = self.graph.sources(nodes, self.assembly.point + self.assembly.parameters)
        return {reference: [knowns[i] for i in found] for reference, found in zip(references, sources, strict=True)}
