"""The `self` that a model's methods see while they are traced, or run on numbers."""

import sysconfig
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from chassisfmu.errors import InputError, suggestion
from chassisfmu.modelling.definition import Definition
from chassisfmu.modelling.members import Array, Copies, Group, Slot, nested
from chassisfmu.modelling.variables import Breakpoints, Index, Option, State, Table
from chassisfmu.tracing.trace.interface import Interface, ScalarVariable

TableReader = Callable[[str], object]
SlotMaker = Callable[[ScalarVariable], Slot]

_LIBRARIES = [Path(__file__).parents[2], *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))]
# What to add to an error of Python's or NumPy's that has these words.
_HINTS = {
    "'Array'": "for arithmetic on a whole array take self.NAME[:], a NumPy array, which counts from 0",
    "Signal": "use the functions of chassisfmu.modelling on signals",
    "dtype('O')": "use the functions of chassisfmu.modelling on signals, such as solve",
}


def members_of(interface: Interface, slot_for: SlotMaker, table_for: TableReader, prefix: str = "") -> dict[str, Any]:
    """Return a model's variables by attribute. `slot_for` serves all but the constants that shape its ports."""
    slots: dict[str, dict[Index, Slot]] = {}
    for variable in interface.stored:
        slots.setdefault(variable.attribute, {})[variable.index] = slot_for(variable)
    for variable in interface.constants:
        if variable.role == "constant":
            fixed = Slot(variable.name, int(variable.start), refusal_for(variable))
            slots.setdefault(variable.attribute, {})[variable.index] = fixed

    flat: dict[str, Any] = {"time": slots["time"][()], "der": Group(f"{prefix}der", {})}
    for name, declaration in interface.declarations.items():
        if isinstance(declaration, Option):
            flat[name] = interface.configuration.values[name]
        elif isinstance(declaration, Table):
            flat[name] = table_for(name)
        elif isinstance(declaration, Breakpoints):
            flat[name] = _Axis(name)
        else:
            for key in [name, f"der.{name}"] if isinstance(declaration, State) else [name]:
                elements = slots.get(key, {})
                flat[key] = elements[()] if () in elements else Array(prefix + key, elements)
    return nested(flat, prefix)


class _Axis(Slot):
    def get(self) -> NoReturn:
        raise InputError(f"the breakpoints {self.name} can be read only through a Table")


def refusal_for(variable: ScalarVariable) -> str:
    hints = {"state": f"; assign self.der.{variable.declared_as}", "held": "; assign it in `update`"}
    role = "held variable" if variable.role == "held" else variable.role
    return f"assigns the {role} {variable.name}{hints.get(variable.role, '')}"


def new_scope(interface: Interface, members: dict[str, Any], parts: Mapping[str, Sequence[Group]]) -> Definition:
    """Return a bare instance of the model, with these members, and each part's copies under its name."""
    structure = interface.configuration.structure
    for name, copies in parts.items():
        members[name] = Copies(name, copies) if structure.parts[name].part.each else copies[0]
    members.update(dict.fromkeys(structure.absent))
    members.update({name: [members.pop(copy) for copy in copies] for name, copies in structure.named.items()})
    scope = object.__new__(structure.model)
    vars(scope)["_members"] = members
    return scope


def run(scope: Definition, method: str) -> None:
    """Run a method of the user's. Refuse what it keeps in attributes that the FMU would not have."""
    model, function = type(scope), getattr(scope, method)
    try:
        function()
    except Exception as error:
        raise blame(error, function.__code__.co_filename) from error
    for stray in vars(scope).keys() - {"_members"}:
        if method != "equations":
            kind, role = ("state", "state") if method == "initial" else ("held variable", "held")
            known = [name for name, declared in model.declarations().items() if declared.role == role]
            hint = suggestion(stray, known) if known else f"declare it as a {role.capitalize()}"
            raise InputError(f"{place(model, method)} assigns {stray}, which is no {kind}; {hint}")
        if getattr(model, stray, None) is not None:
            raise InputError(
                f"{place(model, method)} changes the class's {stray}, but only a State lasts to the next step"
            )
        scope._members[stray] = Slot(stray, vars(scope).pop(stray))


def place(model: type, method: str) -> str:
    code = getattr(model, method).__code__
    if getattr(Definition, method, None) is getattr(model, method):
        return f"{model.__name__}.{method}"
    return f"{code.co_filename}, line {code.co_firstlineno}: {model.__name__}.{method}"


def blame(error: BaseException, entry_file: str) -> InputError:
    """Restate an error of the user's code so that it names their innermost line."""

    def is_theirs(file: str) -> bool:
        return file == entry_file or not (file.startswith("<") or any(map(Path(file).is_relative_to, _LIBRARIES)))

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_theirs(frame.filename)]
    # NumPy wraps what a signal raised.
    cause = next((e for e in (error, error.__cause__, error.__context__) if isinstance(e, InputError)), None)
    message = str(cause) if cause else f"{type(error).__name__}: {error}"
    if not cause:
        message += next((f"; {hint}" for words, hint in _HINTS.items() if words in message), "")
    if not frames:
        return InputError(message)
    return InputError(f"{frames[-1].filename}, line {frames[-1].lineno}: {frames[-1].line}\n  {message}")
