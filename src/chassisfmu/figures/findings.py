"""What a standard test has found, as plain data. Its charts are made from this."""

from dataclasses import dataclass, field

import numpy as np

from chassisfmu.engine.result import Result
from chassisfmu.fmi.stored_roles import StoredRoles


@dataclass(frozen=True, eq=False)
class Findings:
    """`Assessment` says what each field holds."""

    test: str
    result: Result
    figures: dict[str, float]
    units: dict[str, str]
    labels: dict[str, str]
    roles: StoredRoles
    curves: dict[str, np.ndarray] = field(default_factory=dict)
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    limited_by: str = ""

    @property
    def caveats(self) -> tuple[str, ...]:
        """All the notes, each once."""
        return tuple(dict.fromkeys(note for notes in self.notes.values() for note in notes))

    def __getitem__(self, name: str) -> float:
        return self.figures[name]

    def signal(self, role: str) -> np.ndarray:
        """Return the run's signal that has this role, such as "yaw_rate"."""
        return self.result[self.roles[role]]
