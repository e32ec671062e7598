"""A configured model as the kernels that both kinds of FMU run."""

import functools
from collections.abc import Sequence

import casadi
import numpy as np

from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.maths import Scalar, Signal, column, minimum, signals, where
from chassisfmu.tracing.assembly import CASADI_LOCK, Assembly
from chassisfmu.tracing.events import define_events
from chassisfmu.tracing.integration import define_integrators, longest_substep
from chassisfmu.tracing.interface import ScalarVariable


class Trace:
    """The kernels are in `graph`.

    initial(point) -> held variables and states, derivatives(point) -> derivatives, evaluate(point) -> results,
    the tangents of `initial` and `evaluate`, and the kernels of `integration` and `events`.
    A sampled model has next_tick(point) -> its time, tick(point) -> held variables, and its tangent.
    """

    def __init__(self, configuration: Configuration, with_tangents: bool = True) -> None:
        """Without tangents, which are a third of the compiler's work, those kernels give NaN."""
        self._with_tangents = with_tangents
        self.configuration = configuration
        self.max_substep = longest_substep(configuration.model)
        with CASADI_LOCK:
            self.assembly = assembly = Assembly(configuration)
            self.graph = graph = assembly.graph
            self.interface = interface = assembly.interface
            self.tables = assembly.tables
            self._point = point = graph.symbols(assembly.point)
            self._parameters = graph.symbols(assembly.parameters)
            state_count = len(interface.states)

            results = graph.expressions(assembly.results)
            graph.define("derivatives", {"point": point}, {"rates": graph.symbols(assembly.results[:state_count])})
            graph.define("initial", {"point": point}, {"states": graph.symbols(assembly.start.nodes)})
            graph.define("evaluate", {"point": point}, {"results": graph.symbols(assembly.results)})
            after_tick = assembly.held_after_tick()
            if interface.held:
                next_tick = functools.reduce(minimum, graph.symbols(assembly.next_ticks()))
                graph.define("next_tick", {"point": point}, {"time": [next_tick]})
                graph.define("tick", {"point": point}, {"held": graph.symbols(after_tick)})
                self._define_tangent("tick_tangent", graph.expressions(after_tick))
            starts = assembly.start.differentiable() if with_tangents else graph.symbols(assembly.start.nodes)
            self._define_tangent("initial_tangent", starts)
            self._define_tangent("tangent", results)
            define_events(graph, interface, point)
            self.is_linear = define_integrators(graph, interface, configuration.model, point, results[:state_count])

            # The variables that each held variable, state and result follows from: while running, and at the start.
            references = [variable.reference for variable in interface.held + interface.states + interface.results]
            self.dependencies = self._dependencies(references, assembly.wiring.nodes(assembly.root, references))
            at_start = assembly.start.wiring().nodes(assembly.root, references)
            self.initial_dependencies = self._dependencies(references, at_start)
            # And those that each held variable follows from in a tick.
            self.tick_dependencies = self._dependencies([held.reference for held in interface.held], after_tick)
            self.repeated = list(assembly.repeated())

    @functools.cached_property
    def packed_tables(self) -> tuple[np.ndarray, list[int]]:
        return self.tables.pack(self.configuration.values)

    def _define_tangent(self, name: str, values: Sequence[Scalar]) -> None:
        count = len(self._point)
        seeds = self.graph.arguments("seeds", count + len(self._parameters))
        if not self._with_tangents:
            self.graph.define(name, {"point": self._point, "seeds": seeds}, {"changes": [np.nan] * len(values)})
            return

        def along(knowns: Sequence[Signal], direction: Sequence[Signal]) -> Sequence[Scalar]:
            if not (values and knowns):
                return [0.0] * len(values)
            return signals(casadi.jtimes(column(values), column(knowns), column(direction)))

        # An exponent or a root may have no derivative by its parameter. That must not spoil a solver's Jacobian.
        asks_parameters = sum(abs(seed) for seed in seeds[count:]) > 0
        changes = [
            by_point + where(asks_parameters, by_parameters, 0)
            for by_point, by_parameters in zip(
                along(self._point, seeds[:count]), along(self._parameters, seeds[count:]), strict=True
            )
        ]
        self.graph.define(name, {"point": self._point, "seeds": seeds}, {"changes": changes})

    def _dependencies(self, references: Sequence[int], nodes: Sequence[int]) -> dict[int, list[ScalarVariable]]:
        knowns = self.interface.point + self.interface.parameters
        simplified = self.graph.record(self.graph.expressions(nodes))
        sources = self.graph.sources(simplified, self.assembly.point + self.assembly.parameters)
        return {reference: [knowns[i] for i in found] for reference, found in zip(references, sources, strict=True)}
