"""Shortening the chain of operations that wait for each other, which is what limits a car's step."""

from collections import Counter
from collections.abc import Sequence

from chassisfmu.tracing.graph import Graph

# Roughly, in a processor's cycles. Other operations take about as long as an addition.
_LATENCIES = {"mul": 3, "sq": 3, "div": 13, "inv": 13, "sqrt": 20, "pack": 5}
_ADDITION = 2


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

    Each node goes between its earliest and its latest start. Visits to cells go first: they may call a function,
    for which every vector register would have to be saved.
    """
    earliest: Counter[int] = Counter()
    still_to_go: Counter[int] = Counter()
    for number in numbers:
        before = max((earliest[argument] for argument in graph.nodes[number].arguments), default=0)
        earliest[number] = before + latency(graph, number)
    for number in reversed(numbers):
        for argument in graph.nodes[number].arguments:
            still_to_go[argument] = max(still_to_go[argument], still_to_go[number] + latency(graph, number))
    first = set(graph.reachable(number for number in numbers if graph.nodes[number].operation == "visit"))
    rest = sorted(set(numbers) - first, key=lambda number: (earliest[number] - still_to_go[number], number))
    return [number for number in numbers if number in first] + rest
