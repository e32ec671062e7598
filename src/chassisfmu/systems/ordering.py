"""The order in which values are exchanged, so that one that passes straight through an FMU loses no step."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from chassisfmu.engine.fmu import Fmu
from chassisfmu.engine.master import Port
from chassisfmu.systems.system import System


class _Inputs(NamedTuple):
    """The inputs that an output follows at once. None stands for all, where its FMU does not say."""

    component: str
    names: frozenset[str] | None


def exchange_order(system: System) -> list[Port]:
    """Return the connected inputs, each after those that its source follows at once.

    An algebraic loop is cut, where possible at an FMU that only may have one. The value there is one step old.
    """
    passing = {name: _inputs_by_output(fmu) for name, fmu in system.components.items()}
    earlier: dict[Port | _Inputs, list[Port | _Inputs]] = {}
    for target, (component, output) in system.sources.items():
        followed = _Inputs(component, passing[component].get(output.name))
        earlier[target] = [followed]
        if followed not in earlier:
            inputs = (port for port in system.sources if port.component == component)
            earlier[followed] = [p for p in inputs if followed.names is None or p.variable.name in followed.names]
    while True:
        try:
            return [node for node in TopologicalSorter(earlier).static_order() if isinstance(node, Port)]
        except CycleError as error:
            links = [(port, node) for port, node in pairwise(error.args[1]) if isinstance(node, _Inputs)]
            port, node = min(links, key=lambda link: link[1].names is not None)
            earlier[node].remove(port)


def _inputs_by_output(fmu: Fmu) -> dict[str, frozenset[str]]:
    return {
        unknown.variable.name: frozenset(known.name for known in unknown.dependencies if known.causality == "input")
        for unknown in fmu.description.outputs
        if unknown.dependencies is not None
    }
