"""No more of a model than some of its outputs need, with the inputs that stay constant taken for parameters.

That leaves less to compute, and may leave a linear model: the bicycle's yaw at one speed, without its path.
"""

import copy
from collections.abc import Sequence

from chassisfmu.modelling.configuration import Configuration
from chassisfmu.tracing.solve.integration import define_integrators
from chassisfmu.tracing.trace.assembly import CASADI_LOCK, Assembly
from chassisfmu.tracing.trace.wiring import Wiring


class Reduction:
    """`graph` has a trace's kernels `initial`, `derivatives` and `evaluate`, and its solvers, over `interface`."""

    def __init__(self, configuration: Configuration, varying: Sequence[int], wanted: Sequence[int]) -> None:
        """The inputs that vary and the variables that are wanted go by their value references."""
        with CASADI_LOCK:
            assembly = Assembly(configuration)
            self.graph = graph = assembly.graph
            whole, root = assembly.interface, assembly.root
            self.whole = whole
            self.interface = interface = copy.copy(whole)
            interface.inputs = [whole.variables[reference] for reference in varying]
            interface.parameters = whole.parameters + [v for v in whole.inputs if v.reference not in varying]
            wiring = Wiring(
                graph,
                {root.site(v.reference): graph.node("parameter", detail=i) for i, v in enumerate(interface.parameters)},
            )

            # A warning or a state beyond its limits must not pass unseen.
            limited = [v.reference for v in whole.states if (v.declaration.min, v.declaration.max) != (None, None)]
            self.watched = [*wanted, *whole.warnings, *(state for state in limited if state not in wanted)]
            rates = wiring.nodes(root, [rate.reference for rate in whole.derivatives])
            needed = _states_needed(assembly, rates, wiring.nodes(root, self.watched))
            interface.states = [whole.states[i] for i in needed]

            point = graph.symbols(
                wiring.nodes(root, [v.reference for v in whole.time + interface.inputs + interface.states])
            )
            rates = [rates[i] for i in needed]
            starts = [wiring.node((root, assembly.start.nodes[len(whole.held) + i])) for i in needed]
            graph.define("initial", {"point": point}, {"states": graph.symbols(starts)})
            graph.define("derivatives", {"point": point}, {"rates": graph.symbols(rates)})
            results = rates + wiring.nodes(root, self.watched)
            graph.define("evaluate", {"point": point}, {"results": graph.symbols(results)})
            if not whole.held:
                define_integrators(graph, interface, configuration.model, point, rates)


def _states_needed(assembly: Assembly, rates: list[int], outputs: list[int]) -> list[int]:
    """Return the positions of the states that the outputs follow from, however indirectly."""
    states = [assembly.point[state.reference] for state in assembly.interface.states]
    sources = assembly.graph.sources(rates + outputs, states)
    needed = set().union(*sources[len(rates) :])
    while more := set().union(*(sources[i] for i in needed)) - needed:
        needed |= more
    return sorted(needed)
