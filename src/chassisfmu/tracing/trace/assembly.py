"""A model and all its parts as nodes of one graph."""

import functools
import threading
from collections.abc import Iterator

from chassisfmu.modelling.configuration import Configuration
from chassisfmu.tracing.graph import Graph
from chassisfmu.tracing.optimise.lanes import Bundle, Repeated
from chassisfmu.tracing.table_store import TableStore
from chassisfmu.tracing.trace.lookup import lookup_of
from chassisfmu.tracing.trace.start import Start
from chassisfmu.tracing.trace.template import Template
from chassisfmu.tracing.trace.wiring import Copy, Wiring

CASADI_LOCK = threading.RLock()  # CasADi is not thread-safe.


class Assembly:
    """Hold CASADI_LOCK while you make or use one."""

    def __init__(self, configuration: Configuration) -> None:
        self.graph = graph = Graph()
        self.tables = TableStore()
        template = Template(configuration, graph, lambda name: lookup_of(name, configuration, graph, self.tables))
        self.interface = interface = template.interface
        self.root, self.wiring = Copy(template), Wiring(graph)
        self.point = self.wiring.nodes(self.root, [variable.reference for variable in interface.point])
        self.parameters = self.wiring.nodes(self.root, [variable.reference for variable in interface.parameters])
        self.results = self.wiring.nodes(self.root, [variable.reference for variable in interface.results])

    @functools.cached_property
    def start(self) -> Start:
        return Start(self.graph, self.root, self.wiring)

    def next_ticks(self) -> list[int]:
        """Return the time of each sampled copy's next tick."""
        ticks = [(copy, copy.template.next_tick) for copy in self.root.walk()]
        return [self.wiring.node((copy, tick)) for copy, tick in ticks if tick is not None]

    def held_after_tick(self) -> list[int]:
        """Parts that tick at one time all read what the others held before it."""
        after = {
            self.wiring.node(copy.site(held.reference)): self.wiring.node((copy, copy.template.results[held.reference]))
            for copy in self.root.walk()
            for held in copy.template.interface.held
            if held.reference in copy.template.results
        }
        return [after[self.point[held.reference]] for held in self.interface.held]

    def repeated(self) -> Iterator[Repeated]:
        """Yield the operations of the repeated parts, from the innermost."""
        for host in self.root.walk():
            for name, placement in host.template.structure.parts.items():
                if len(placement.copies) > 1:
                    for twins in zip(*(host.parts[name, copy].walk() for copy in placement.copies), strict=True):
                        yield from self._operations_of(twins)

    def _operations_of(self, twins: tuple[Copy, ...]) -> Iterator[Repeated]:
        def bundle(number: int) -> Bundle:
            return tuple(self.wiring.node((twin, number)) for twin in twins)

        for number in sorted({number for copy, number in self.wiring.joined if copy in twins}):
            operation, arguments, _ = self.graph.nodes[number]
            if arguments:
                yield Repeated(bundle(number), operation, tuple(map(bundle, arguments)))
