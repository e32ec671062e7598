"""The declaration of a model inside another."""

import sys
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any

from chassisfmu.errors import InputError
from chassisfmu.modelling.members import SourceLine, source_line


@dataclass(frozen=True, eq=False)
class Part:
    """A model used inside its host, which sets its inputs and reads its outputs in any order.

    model: a model class. Or a dict of them, which declares an option of the part's name; None there is no part.
    option: that option's name instead. Parts that give the same one are chosen together.
    each: how many copies there are. Their variables gain a last index.
    per: an Integer Constant of the host, such as its number of axles. There are then `each` copies for each of these,
        which share their parameters.
    groups: for each copy, the last index of its parameters. (1, 1, 2, 2) gives four wheels values per axle.
    names: the host's Names, for each of which there is a copy, as `sensor.seat`. The part's name is then their list.
    prefix: what stands before its variables' names in the host; by default the part's name and a dot.
    inputs: those of its inputs that become the host's.
    values: new defaults.
    shares: for a parameter of the part, the host's that takes its place.
    """

    model: type | Mapping[str, type | None]
    _: KW_ONLY
    option: str = ""
    each: int | None = None
    per: str = ""
    groups: Sequence[int] = ()
    names: str = ""
    prefix: str | None = None
    inputs: Sequence[str] = ()
    values: Mapping[str, object] = field(default_factory=dict)
    shares: Mapping[str, str] = field(default_factory=dict)
    line: SourceLine = field(init=False, default_factory=lambda: source_line(sys._getframe(2)))

    def __post_init__(self) -> None:
        if not self.models or not all(map(is_model, self.models)):
            raise InputError("Part takes a model's class, such as Part(FullVehicle), or a dict of them by name")
        if self.each is not None and not (isinstance(self.each, int) and self.each > 0):
            raise InputError(f"each={self.each!r}: give the number of copies")
        if self.per and (self.groups or not self.each):
            raise InputError("per= goes with each=, and takes the place of groups=")
        if self.names and (self.each or self.prefix is not None or isinstance(self.model, Mapping)):
            raise InputError("a Part with names= is one model, and takes neither each= nor prefix=")
        if self.prefix and not all(word.isidentifier() for word in f"{self.prefix}name".split(".")):
            raise InputError(f'prefix={self.prefix!r}: it begins a name, so write it like "front_" or "front."')
        groups = tuple(self.groups) or tuple(range(1, (self.each or 0) + 1))
        if len(groups) != (self.each or 0) or set(groups) != set(range(1, len(set(groups)) + 1)):
            raise InputError(f"groups={self.groups!r}: number each copy's group from 1, as in each=3, groups=(1, 1, 2)")
        object.__setattr__(self, "groups", groups)
        object.__setattr__(self, "inputs", (self.inputs,) if isinstance(self.inputs, str) else tuple(self.inputs))

    def for_count(self, count: int) -> "Part":
        """Return the part where the constant that it is repeated `per` has this value."""
        groups, counted = tuple(group for group in range(1, count + 1) for _ in self.groups), copy(self)
        vars(counted).update(each=len(groups), groups=groups)
        return counted

    @property
    def models(self) -> list[Any]:
        choices = self.model.values() if isinstance(self.model, Mapping) else [self.model]
        return [model for model in choices if model is not None]

    if TYPE_CHECKING:  # On an instance, the part's name stands for its variables.

        def __get__(self, host: object, owner: object = None) -> Any: ...


def is_model(value: object) -> bool:
    return isinstance(value, type) and hasattr(value, "declarations")
