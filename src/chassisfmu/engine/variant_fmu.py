"""An FMU that borrows another one's compiled code, and brings its own values and tables."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from chassisfmu import cache
from chassisfmu.engine.fmu import Fmu, Recipe, from_bytes
from chassisfmu.fmi.native.variants import Variant
from chassisfmu.fmi.stored_roles import StoredRoles
from chassisfmu.fmi.variables import Variable
from chassisfmu.storage import digest


class VariantFmu(Fmu):
    """It runs to the last bit as its own build would. That build is made only if `content` is asked for.

    `description` is the borrowed code's, so read start values from `variables`.
    """

    variant: Variant

    def __init__(self, code: Fmu, code_key: str, variant: Variant, build: Callable[[], bytes], recipe: Recipe) -> None:
        self._code, self.code_key, self.variant, self._build = code, code_key, variant, build
        self.recipe = recipe
        self.description, self.name = code.description, code.name
        self.is_python, self.is_ours, self.is_native = False, True, True

    def __reduce__(self) -> tuple[object, ...]:
        return VariantFmu, (self.code, self.code_key, self.variant, self._build, self.recipe)

    @property
    def code(self) -> Fmu:
        return self._code

    @cached_property
    def roles(self) -> StoredRoles:
        return self.code.roles

    @cached_property
    def content(self) -> bytes:  # type: ignore[override]
        return self._build()

    @cached_property
    def digest(self) -> str:
        variant = self.variant
        return digest(self.name.encode(), variant.starts.data, variant.tables.data, variant.table_index.data)

    @cached_property
    def variables(self) -> dict[str, Variable]:
        starts = self.variant.starts.tolist()
        variables = {}
        for name, variable in self.code.variables.items():
            if variable.reference >= len(starts):
                if not self._is_breakpoint(name):
                    variables[name] = variable
            elif variable.start is None or variable.start == starts[variable.reference]:
                variables[name] = variable
            else:
                variables[name] = variable._replace(start=starts[variable.reference])
        return variables

    def binding(self, model_exchange: bool = False) -> Any:
        return (self._for_linearising if model_exchange else self.code).binding(model_exchange)

    @cached_property
    def _for_linearising(self) -> Fmu:
        def build() -> bytes:
            from chassisfmu.fmi.native.run_build import build_for_runs

            assert self.recipe is not None
            return build_for_runs(self.recipe(), "linearising").content

        return from_bytes(cache.stored(cache.key_of(self.code_key, "linearising"), build))

    def showing(self, names: Iterable[str]) -> Fmu:
        return from_bytes(self.content) if any(map(self._is_breakpoint, names)) else self

    def _is_breakpoint(self, name: str) -> bool:
        return name.partition("[")[0] in self.variant.axes
