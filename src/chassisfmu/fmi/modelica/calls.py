"""Calls into a model's binary, as Modelica expressions.

Values are passed one by one, through a function for each number of them. As arrays they would take OpenModelica
several times as long to pack as the model takes to evaluate.
"""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum

from chassisfmu.fmi.modelica import syntax
from chassisfmu.fmi.modelica.components import FIXED_ROLES, Component
from chassisfmu.tracing.trace.interface import ScalarVariable

INTERNAL = "ChassisFmu.Internal"

# Each function names its derivative. For an external function that does not, OpenModelica makes up one that gives 0.
_FUNCTIONS = """\
within ChassisFmu.Internal;
package Of{count} "Calls with {count} values"
  extends Modelica.Icons.FunctionsPackage;

  pure function value "What a call gives, from all that it depends on"
    input Binary binary;
    input Integer call;
    input Real {u};
    output Real y;
  external "C" y = ChassisFmu_value{count}(binary, call, {u})
    annotation(Include = "#include \\"ChassisFmuOf{count}.h\\"");
    annotation(derivative = rate);
  end value;

  pure function rate "Its rate of change, from the rates v of the values u"
    input Binary binary;
    input Integer call;
    input Real {u};
    input Real {v};
    output Real der_y;
  external "C" der_y = ChassisFmu_rate{count}(binary, call, {u}, {v})
    annotation(Include = "#include \\"ChassisFmuOf{count}.h\\"");
    annotation(derivative = secondRate);
  end rate;

  pure function secondRate "The derivative of rate"
    input Binary binary;
    input Integer call;
    input Real {u}, {v};
    input Real {der_u}, {der_v};
    output Real der2_y;
  external "C" der2_y = ChassisFmu_second_rate{count}(binary, call, {u}, {v}, {der_u}, {der_v})
    annotation(Include = "#include \\"ChassisFmuOf{count}.h\\"");
    annotation(derivative = thirdRate);
  end secondRate;

  pure function thirdRate "Ends the run with an error"
    input Binary binary;
    input Integer call;
    input Real {u}, {v}, {der_u}, {der_v};
    input Real {unused};
    output Real der3_y;
  external "C" der3_y = ChassisFmu_refuse_third_rate(binary)
    annotation(Include = "#include \\"ChassisFmu.h\\"");
  end thirdRate;
end Of{count};
"""

# The prototypes are fixed, so that the compiler converts a Real that a tool has written as `0`.
_HEADER = """\
#ifndef CHASSISFMU_OF{count}_H
#define CHASSISFMU_OF{count}_H
#include "ChassisFmu.h"
{functions}
#endif
"""


class Purpose(IntEnum):
    """What a call gives. runtime/modelica.h has the same list."""

    RESULT = 0  # an output, or a state's derivative
    START = 1  # a state or a held variable at the start
    TICK = 2  # a held variable after a tick
    NEXT_SWITCH = 3  # the next time at which the equations switch
    INDICATOR = 4  # a number that changes its sign where they switch


class Calls:
    """`binary` is the external object's name. `stand_ins` has the paths to use in place of some components' own.

    A call is known by its position in `table`. There stand its purpose, its unknown, how many knowns it has, and those.
    """

    def __init__(self, binary: str, components: Sequence[Component], stand_ins: Mapping[str, str]) -> None:
        self.binary = binary
        self.table: list[int] = []
        self._counts: set[int] = set()
        self._names, self._types = {0: "time"}, {0: "Real"}
        for component in components:
            for variable in component.variables:
                path = stand_ins.get(component.path, component.path)
                self._names[variable.reference] = path + syntax.subscripts(variable.index)
                self._types[variable.reference] = component.declaration.type

    def name(self, variable: ScalarVariable) -> str:
        return self._names[variable.reference]

    def value(self, purpose: Purpose, unknown: ScalarVariable, knowns: Iterable[ScalarVariable]) -> str:
        """Return the call that gives a variable, in that variable's type."""
        call = self.call(purpose, unknown.reference, knowns)
        forms = {"Integer": f"integer({call} + 0.5)", "Boolean": f"{call} > 0.5"}
        return forms.get(self._types.get(unknown.reference, "Real"), call)

    def call(self, purpose: Purpose, unknown: int, knowns: Iterable[ScalarVariable]) -> str:
        """Every call takes the time, for messages and so that no tool tries to evaluate it while translating."""
        references = sorted({0, *(known.reference for known in knowns if known.role not in FIXED_ROLES)})
        position, count = len(self.table), len(references)
        self.table += [int(purpose), unknown, count, *references]
        self._counts.add(count)
        values = ", ".join(self._reals(references, before=purpose is Purpose.TICK))
        return f"{INTERNAL}.Of{count}.value({self.binary}, {position}, {values})"

    def arrays(self, variables: Sequence[ScalarVariable]) -> str:
        """Return two arguments: the variables' value references, and their values."""
        references = [variable.reference for variable in variables]
        return f"{syntax.array(references)}, {syntax.array(self._reals(references))}"

    def function_files(self) -> dict[str, str]:
        """Return the functions that the calls so far need, by path in the package. All classes share them."""
        files = {}
        for count in self._counts:
            files[f"Internal/Of{count}.mo"] = _modelica_functions(count)
            files[f"Resources/Include/ChassisFmuOf{count}.h"] = _c_functions(count)
        return files

    def _reals(self, references: Sequence[int], before: bool = False) -> list[str]:
        """Return the present values, or those from before this round of an event."""
        values = []
        for reference in references:
            name = f"pre({self._names[reference]})" if before and reference else self._names[reference]
            values.append(f"if {name} then 1 else 0" if self._types[reference] == "Boolean" else name)
        return values


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]


def _modelica_functions(count: int) -> str:
    sizes = {"u": count, "v": count, "der_u": count, "der_v": count, "unused": 4 * count}
    return _FUNCTIONS.format(count=count, **{name: ", ".join(_numbered(name, size)) for name, size in sizes.items()})


def _c_functions(count: int) -> str:
    functions = [
        _c_function("value", count, ["u"], "ChassisFmu_call(binary, call, u, NULL)"),
        _c_function("rate", count, ["u", "v"], "ChassisFmu_call(binary, call, u, v)"),
        _c_function(
            "second_rate",
            count,
            ["u", "v", "der_u", "der_v"],
            "ChassisFmu_second_rate(binary, call, u, v, der_u, der_v)",
        ),
    ]
    return _HEADER.format(count=count, functions="".join(functions))


def _c_function(name: str, count: int, arrays: Sequence[str], result: str) -> str:
    """Return a function that packs its arguments into arrays. C89 cannot do that in an initialiser."""
    parameters = ", ".join(f"double {scalar}" for array in arrays for scalar in _numbered(array, count))
    lines = [
        f"double {', '.join(f'{array}[{count}]' for array in arrays)};",
        *(" ".join(f"{array}[{i}] = {array}{i + 1};" for i in range(count)) for array in arrays),
        f"return {result};",
    ]
    body = "".join(f"    {line}\n" for line in lines)
    return f"\nstatic double ChassisFmu_{name}{count}(void *binary, int call, {parameters}) {{\n{body}}}\n"
