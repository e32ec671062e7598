"""Running a model's `equations` on plain numbers, so that `print` and a debugger show values."""

import functools
from collections.abc import Mapping

from chassisfmu.modelling.maths import Number
from chassisfmu.modelling.members import Slot
from chassisfmu.tracing.evaluation import Evaluator
from chassisfmu.tracing.trace.interface import ScalarVariable
from chassisfmu.tracing.trace.wiring import Copy, Site


def run_equations(evaluator: Evaluator, values: Mapping[str, float]) -> None:
    """Run each part's equations, and then the host's. What passes between them comes from the traced model."""
    assembly = evaluator.assembly
    copies = list(assembly.root.walk())
    sites = [copy.site(variable.reference) for copy in copies for variable in copy.template.interface.stored]
    found = evaluator.evaluate("sites", lambda: [assembly.wiring.node(site) for site in sites], values)
    numbers: dict[Site, Number] = dict(zip(sites, map(Number, found), strict=True))

    def slot(copy: Copy, variable: ScalarVariable) -> Slot:
        return Slot(variable.name, numbers[copy.site(variable.reference)])

    def run(copy: Copy) -> None:
        scope = copy.template.scope(
            functools.partial(slot, copy),
            lambda pin, variable: slot(copy.parts[pin.part, pin.copy], variable),
            lambda lookup: lookup.on_numbers,
        )
        scope.equations()

    for copy in copies:
        run(copy)
