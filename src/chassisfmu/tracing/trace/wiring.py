"""Joining the templates of a model and its parts into one graph."""

from collections.abc import Iterator, Mapping, Sequence

from chassisfmu.errors import InputError
from chassisfmu.tracing.graph import Graph
from chassisfmu.tracing.trace.template import Pin, Template

# A node of a template, in one copy.
Site = tuple["Copy", int]


class Copy:
    """The model itself, or one copy of one of its parts at any depth."""

    def __init__(self, template: Template, host: "Copy | None" = None, part: str = "", number: int = 0) -> None:
        self.template, self.host = template, host
        self.prefix: str = f"{host.prefix}{host.template.structure.parts[part].label(number)}." if host else ""
        self.parts = {
            (name, copy): Copy(inner, self, name, copy)
            for name, inner in template.parts.items()
            for copy in template.structure.parts[name].copies
        }
        # Where each symbol of the template gets its value. The outermost model's knowns have no source.
        self.sources: dict[int, Site] = {}
        self.pins: dict[int, Pin] = {}
        for pin, wire in template.wires.items():
            inner_copy = self.parts[pin.part, pin.copy]
            self.sources[wire] = inner_copy, inner_copy.template.results[pin.reference]
        if host:
            self.pins = {symbol: Pin(part, number, reference) for reference, symbol in template.knowns.items()}
            self.sources |= {symbol: (host, host.template.feeds[pin]) for symbol, pin in self.pins.items()}

    def walk(self) -> Iterator["Copy"]:
        """Yield the parts, in order and each after its own parts, and then this."""
        for part in self.parts.values():
            yield from part.walk()
        yield self

    def site(self, reference: int) -> Site:
        """Return where one of the template's variables has its present value."""
        knowns = self.template.knowns
        return self, knowns[reference] if reference in knowns else self.template.results[reference]


class Wiring:
    """The nodes of the whole model. `given` puts other nodes in place of some sites."""

    def __init__(self, graph: Graph, given: Mapping[Site, int] | None = None) -> None:
        self._graph = graph
        self.joined: dict[Site, int] = dict(given or {})

    def node(self, site: Site) -> int:
        graph, joined = self._graph, self.joined
        path = {} if site in joined else {site: None}  # a stack that is quick to search
        while path:
            copy, number = last = next(reversed(path))
            operation, arguments, detail = graph.nodes[number]
            source = copy.sources.get(number)
            found = []
            for need in [source] if source else [(copy, argument) for argument in arguments]:
                if need in joined:
                    found.append(joined[need])
                elif need in path:
                    sites = list(path)
                    raise _loop_error(sites[sites.index(need) :])
                else:
                    path[need] = None
                    break
            else:
                joined[last] = found[0] if source else graph.node(operation, found, detail)
                path.popitem()
        return joined[site]

    def nodes(self, copy: Copy, references: Sequence[int]) -> list[int]:
        return [self.node(copy.site(reference)) for reference in references]


def _loop_error(loop: Sequence[Site]) -> InputError:
    names, lines = [], []
    for copy, number in reversed(loop):
        if copy.host and number in copy.pins:
            pin = copy.pins[number]
            names.append(copy.host.prefix + copy.host.template.label(pin))
            lines.append(copy.host.template.fed_at[pin])
        names += [copy.prefix + copy.template.label(p) for p, wire in copy.template.wires.items() if wire == number]
    places = "".join(f"{line}\n" for line in dict.fromkeys(lines) if line)
    return InputError(
        f"{places}  an algebraic loop: {' -> '.join([*names, names[0]])}. "
        "Break it with a State, such as a short lag, or with a Held variable of a sampled part"
    )
