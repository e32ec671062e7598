"""Tracing `initial`: each part's, and then its host's, on the states of the whole model."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence

import casadi

from chassisfmu.errors import InputError, suggestion
from chassisfmu.modelling.definition import Definition
from chassisfmu.modelling.maths import Scalar, Signal, column, signals, where
from chassisfmu.modelling.members import Slot
from chassisfmu.tracing.graph import Graph
from chassisfmu.tracing.solve.equilibrium import Root, find_root
from chassisfmu.tracing.trace import scope as scopes
from chassisfmu.tracing.trace.interface import ScalarVariable
from chassisfmu.tracing.trace.template import Pin
from chassisfmu.tracing.trace.wiring import Copy, Site, Wiring


class _Computed(Slot):
    """What the equations give, with the states as they are when it is read."""

    def __init__(self, variable: ScalarVariable, compute: Callable[[], Scalar]) -> None:
        super().__init__(variable.name, refusal=scopes.refusal_for(variable))
        self._compute = compute

    def get(self) -> Scalar:
        return self._compute()


class Start:
    """`nodes` are the held variables and the states at the start of a run."""

    def __init__(self, graph: Graph, root: Copy, wiring: Wiring) -> None:
        self._graph, self._root, self._running = graph, root, wiring
        template = root.template
        remembered = template.interface.held + template.interface.states
        # By the node that the variable has while the model runs.
        self._slots = {template.knowns[v.reference]: Slot(v.name, v.start) for v in remembered}
        self._present: tuple[list[Scalar], Wiring] | None = None
        self._holding: dict[Site, Scalar] = {}  # the inputs that are overridden while a root is sought
        self._roots: list[tuple[Root, list[int], list[int]]] = []  # each with its unknowns and its residuals
        for copy in root.walk():
            is_sampled = copy.template.structure.period
            if is_sampled or copy.template.structure.model.initial is not Definition.initial:
                scope = self._scope(copy)
                if is_sampled:
                    scope.tick_origin = scope.time
                scopes.run(scope, "initial")
        self.nodes = graph.record([slot.value for slot in self._slots.values()])

    def differentiable(self) -> list[Signal]:
        """Return `nodes` with one more Newton step on each root. That gives the derivatives that its search hides."""
        graph = self._graph
        stepped: dict[int, Scalar] = {}
        for root, unknowns, residuals in self._roots:
            found = graph.record(root.values)
            at_root = Wiring(graph, {(self._root, old): new for old, new in zip(unknowns, found, strict=True)})
            left = graph.expressions([at_root.node((self._root, residual)) for residual in residuals], stepped)
            inverse = casadi.reshape(column(graph.results(root.inverse, len(left) ** 2)), len(left), len(left)).T
            stepped |= zip(found, signals(column(root.values) + inverse @ column(left)), strict=True)
        return graph.expressions(self.nodes, stepped)

    def wiring(self, changes: Mapping[Site, Scalar] | None = None) -> Wiring:
        """Return the model's equations at the states so far, with some sites changed."""
        given = {(self._root, node): slot.value for node, slot in self._slots.items()} | dict(changes or {})
        return Wiring(self._graph, dict(zip(given, self._graph.record(list(given.values())), strict=True)))

    def _scope(self, copy: Copy) -> Definition:
        def pin_slot_for(pin: Pin, variable: ScalarVariable) -> Slot:
            return self._slot(copy.parts[pin.part, pin.copy], variable)

        scope = copy.template.scope(functools.partial(self._slot, copy), pin_slot_for)
        scope._members["_settle"] = functools.partial(self._settle, copy)
        scope._members["_solve"] = functools.partial(self._solve, copy)
        return scope

    def _slot(self, copy: Copy, variable: ScalarVariable) -> Slot:
        site = copy.site(variable.reference)
        if variable.role in ("held", "state"):
            return self._slots[self._running.node(site)]
        return _Computed(variable, lambda: self._graph.symbol(self._at_present().node(site)))

    def _at_present(self) -> Wiring:
        values = [slot.value for slot in self._slots.values()]
        if not self._present or any(new is not old for new, old in zip(values, self._present[0], strict=True)):
            self._present = values, self.wiring(self._holding)
        return self._present[1]

    def _settle(
        self, copy: Copy, adjust: Sequence[str], until_steady: Sequence[str], holding: Mapping[str, Scalar]
    ) -> None:
        interface = copy.template.interface
        count, steady = len(_named(interface.states, adjust)), _named(interface.derivatives, until_steady)
        if count != len(steady):
            raise InputError(f"settle adjusts {count} states to make {len(steady)} steady; they must match")
        self._solve(copy, adjust, lambda: [self._slot(copy, rate).get() for rate in steady], holding, is_near=False)

    def _solve(
        self,
        copy: Copy,
        adjust: Sequence[str],
        residuals: Callable[[], Sequence[Scalar]],
        holding: Mapping[str, Scalar | list[Scalar]],
        is_near: bool = True,
    ) -> Signal:
        """Without a root the states become NaN, which fails the start. If their guess `is_near`, they keep that."""
        graph, variables = self._graph, _named(copy.template.interface.states, adjust)
        slots = [self._slot(copy, variable) for variable in variables]
        guess, unknowns = [slot.value for slot in slots], graph.arguments(f"unknowns_{len(self._roots)}", len(slots))
        for name, value in holding.items():
            sites = _input_sites(copy, name)
            self._holding |= zip(sites, value if isinstance(value, list) else [value] * len(sites), strict=True)
        for slot, unknown in zip(slots, unknowns, strict=True):
            slot.value = unknown
        exact = graph.record(residuals())
        if len(exact) != len(slots):
            raise InputError(f"{len(slots)} states are adjusted to make {len(exact)} numbers vanish; they must match")
        read = set(graph.reachable(exact))
        causes = graph.symbols(node for node in self._root.template.knowns.values() if node in read)
        nominals = [variable.nominal for variable in variables]
        root = find_root(graph, unknowns, self._through_kernel(exact, read), guess, nominals, causes, is_near)
        self._roots.append((root, graph.record(unknowns), exact))
        self._holding = {}
        for slot, value, before in zip(slots, root.values, guess, strict=True):
            slot.value = where(root.is_found, value, before if is_near else math.nan)
        return root.is_found

    def _through_kernel(self, residuals: list[int], read: set[int]) -> list[int]:
        """Return the residuals with the rates from the model's own kernel, if that serves. It is compiled for speed."""
        graph, interface, wiring = self._graph, self._root.template.interface, self._at_present()
        if "derivatives" not in graph.kernels or any(copy is not self._root for copy, _ in self._holding):
            return residuals
        nodes = wiring.nodes(self._root, [variable.reference for variable in interface.point])
        point = [graph.symbol(n) if n in read else v.start for n, v in zip(nodes, interface.point, strict=True)]
        rates = wiring.nodes(self._root, [rate.reference for rate in interface.derivatives])
        called = dict(zip(rates, graph.call("derivatives", point), strict=True))
        return graph.record(graph.expressions(residuals, {n: rate for n, rate in called.items() if n not in nodes}))


def _input_sites(copy: Copy, name: str) -> list[Site]:
    """Return the elements of a model's input, or of a part's, named as "part.input", in all its copies."""
    sites: dict[str, list[Site]] = {}
    for prefix, owner in [("", copy), *((f"{part}.", inner) for (part, _), inner in copy.parts.items())]:
        for variable in owner.template.interface.inputs:
            sites.setdefault(prefix + variable.declared_as, []).append(owner.site(variable.reference))
    if name not in sites:
        raise InputError(f"settle cannot hold {name}; {suggestion(name, sites)}")
    return sites[name]


def _named(variables: Sequence[ScalarVariable], names: Sequence[str]) -> list[ScalarVariable]:
    known = [variable.declared_as for variable in variables]
    for name in names:
        if name not in known:
            raise InputError(f"settle cannot use {name}; {suggestion(name, known)}")
    return [variable for name in names for variable in variables if variable.declared_as == name]
