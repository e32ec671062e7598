"""Finding the equilibrium that a run starts in.

Newton's method alone is lost where a tyre has lifted or a spring meets its stop. So a step that proves too bold is
taken again as an implicit step of `friction x' = residual`, on which the model creeps towards rest.

The Jacobian is by differences. A symbolic one would be several times the size of the model, and of its compile time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import casadi

from chassisfmu.modelling.maths import Scalar, Signal, column, signals, where
from chassisfmu.tracing.graph import Graph

_FIRST_FRICTION, _LEAST_FRICTION = 1e4, 1e-6
_DIFFERENCE, _ABOVE_ROUNDING = 1e-5, 1e-10  # of an unknown's nominal, and of its value
_CONVERGED = 1e-10  # of its size
_NO_NUMBERS = ("cell", "index", "call", "inverse")


class Root(NamedTuple):
    values: list[Signal]
    is_found: Signal
    inverse: casadi.SX  # of the negated Jacobian: times the residuals, it is Newton's next step


def find_root(
    graph: Graph,
    unknowns: list[Signal],
    residuals: Sequence[int],
    guess: Sequence[Scalar],
    nominals: Sequence[float],
    causes: list[Signal],
    max_tries: int,
) -> Root:
    """Return where the nodes `residuals`, which follow from the arguments `unknowns`, vanish.

    `causes` are the inputs and parameters that the root is to be listed as depending on.
    """
    count, name = len(guess), f"settle_{len(graph.kernels)}"
    context = graph.symbols(_unchanging_operands(graph, residuals, graph.record(unknowns)))
    graph.define(f"{name}_residuals", {"trial": unknowns + context}, {"residuals": graph.symbols(residuals)})

    def residuals_at(trial: casadi.SX) -> casadi.SX:
        return column(graph.call(f"{name}_residuals", signals(trial) + context))

    tries, friction, _, *present = carried = graph.arguments(name, 3 + count)
    x, identity = column(present), casadi.SX.eye(count)
    residual, sizes = residuals_at(x), 10 * column(nominals) + casadi.fabs(x)
    differences = _DIFFERENCE * column(nominals) + _ABOVE_ROUNDING * casadi.fabs(x)
    slopes = [
        (residuals_at(x + offset) - residuals_at(x - offset)) / (2 * differences[i])
        for i, offset in enumerate(casadi.horzsplit(casadi.diag(differences)))
    ]
    inverse = graph.inverse(friction.expression * identity - casadi.horzcat(*slopes))

    def length(change: casadi.SX) -> Signal:
        return Signal(casadi.norm_2(change / sizes))

    step = inverse @ residual
    next_step = inverse @ (residuals_at(x + step) - friction.expression * step)
    is_tiny = length(step) <= _CONVERGED
    is_good = is_tiny | ((length(step) < 1) & (length(next_step) < 0.5 * length(step)))
    is_found = is_tiny & (friction == 0)
    eased = where(friction > _LEAST_FRICTION, friction / 4, 0)
    improved = [
        where(is_found, 0, tries - 1),
        where(is_good, eased, where(friction > 0, 4 * friction, _FIRST_FRICTION)),
        is_found,
        *(where(is_good, old + change, old) for old, change in zip(present, signals(step), strict=True)),
    ]
    arguments = {"guess": carried + context + causes}
    graph.define(name, arguments, {"improved": improved + signals(inverse)}, carried=len(carried))

    _, _, is_found, *found = graph.call(name, [max_tries, 0, 0, *guess, *context, *causes])
    return Root(found[:count], is_found, casadi.reshape(column(found[count:]), count, count))


def _unchanging_operands(graph: Graph, roots: Sequence[int], unknowns: Sequence[int]) -> list[int]:
    """Return the nodes that the search reads and does not change. They are computed once, before it."""
    inside = set(unknowns)
    for number in graph.reachable(roots):
        if not inside.isdisjoint(graph.nodes[number].arguments):
            inside.add(number)
    operands, seen, pending = [], set(roots), list(set(roots))
    while pending:
        number = pending.pop()
        if number in inside or graph.nodes[number].operation in _NO_NUMBERS:
            unseen = set(graph.nodes[number].arguments) - seen
            seen |= unseen
            pending += unseen
        elif not graph.static[number]:
            operands.append(number)
    return sorted(operands)
