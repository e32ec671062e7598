"""What there is to say about a vehicle file, collected so that the user hears all of it at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from chassisfmu.errors import InputError


@dataclass
class Remarks:
    path: Path
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    idle_keys: dict[str, str] = field(default_factory=dict)  # why a key has no effect, by its dotted path

    def problem(self, place: str, text: str) -> None:
        self.problems.append(f"{self.path}: {place}: {text}")

    def warn(self, place: str, text: str) -> None:
        self.warnings.append(f"{self.path}: {place}: {text}")

    def assume(self, place: str, text: str) -> None:
        self.assumptions.append(f"{place}: {text}")

    def take(self, other: "Remarks") -> None:
        self.problems += other.problems
        self.warnings += other.warnings
        self.assumptions += other.assumptions
        self.idle_keys |= other.idle_keys

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Note an InputError as a problem at `place`, and go on after the block."""
        try:
            yield
        except InputError as error:
            for text in error.problems:
                self.problem(place, text)

    def stop_at_problems(self) -> None:
        if self.problems:
            raise InputError(*dict.fromkeys(self.problems))
