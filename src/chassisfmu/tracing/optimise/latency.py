"""Shortening the chain of operations that wait for each other, which is what limits a car's step."""

from collections import Counter
from collections.abc import Mapping, Sequence

from chassisfmu.tracing.graph import Graph

# Roughly, in a processor's cycles. Other operations take about as long as an addition.
_LATENCIES = {"mul": 3, "sq": 3, "div": 13, "inv": 13, "sqrt": 20, "pack": 5}
_ADDITION = 2
_LOOK_AHEAD = 30  # by which a node may run early


def latency(graph: Graph, number: int) -> int:
    return 0 if graph.static[number] else _LATENCIES.get(graph.nodes[number].operation, _ADDITION)


def with_early_inverses(graph: Graph, roots: Sequence[int]) -> list[int]:
    """Multiply by the inverse of a divisor that is known early, or that serves more than once."""
    numbers = graph.reachable(roots)
    divisions = Counter(graph.nodes[n].arguments[-1] for n in numbers if graph.nodes[n].operation in ("div", "inv"))
    found: dict[int, int] = {}
    ready: dict[int, int] = {}
    for number in numbers:
        operation, arguments, detail = graph.nodes[number]
        operands = [found[argument] for argument in arguments]
        awaited = arguments[2:] if operation == "rarely" else arguments
        ready[number] = latency(graph, number) + max((ready[argument] for argument in awaited), default=0)
        if operation == "div" and not graph.static[number]:
            dividend, divisor = arguments
            by_inverse = max(ready[dividend], ready[divisor] + _LATENCIES["inv"]) + _LATENCIES["mul"]
            if by_inverse < ready[number] or divisions[divisor] > 2:
                operation, operands = "mul", [operands[0], graph.node("inv", operands[1:])]
                ready[number] = by_inverse
        found[number] = graph.node(operation, operands, detail)
    return [found[root] for root in roots]


def scheduled(graph: Graph, numbers: Sequence[int]) -> list[int]:
    """Interleave independent chains, since a processor looks only some hundred operations ahead.

    Each node goes as late as it can, since a value that waits is spilled from its register. Visits to cells go first:
    they may call a function, for which every vector register would have to be saved.
    """
    still_to_go: Counter[int] = Counter()
    for number in reversed(numbers):
        cycles = still_to_go[number] + latency(graph, number)
        for argument in graph.nodes[number].arguments:
            still_to_go[argument] = max(still_to_go[argument], cycles)
    first = set(graph.reachable(number for number in numbers if graph.nodes[number].operation == "visit"))
    due = {number: -still_to_go[number] for number in numbers if number not in first}
    return [number for number in numbers if number in first] + _with_short_lives(graph, due)


def _with_short_lives(graph: Graph, due: Mapping[int, int]) -> list[int]:
    """Return the nodes by when they are due, but an operand's last use early, since that frees a register."""
    operands = {number: set(graph.nodes[number].arguments) & due.keys() for number in due}
    users: dict[int, dict[int, None]] = {number: {} for number in due}  # those still to come
    by_time = sorted(due, key=lambda number: (due[number], number))
    for number in by_time:
        for operand in operands[number]:
            users[operand][number] = None
    order: dict[int, None] = {}
    for next_due in by_time:
        pending, horizon = [next_due], due[next_due] + _LOOK_AHEAD
        while pending:
            number = pending.pop()
            if number in order:
                continue
            order[number] = None
            for operand in operands[number]:
                del users[operand][number]
            for value in (*operands[number], number):
                if len(users[value]) == 1:
                    (last,) = users[value]
                    if due[last] <= horizon and operands[last] <= order.keys():
                        pending.append(last)
    return list(order)
