"""How a run ended, and which ranges it left."""

from dataclasses import dataclass
from typing import NamedTuple

FINISHED = "finished"
LEFT_THE_ROAD = "left the road"
OVERTURNED = "overturned"
DIVERGED = "diverged"
FAILED = "failed"  # any other failure, such as a refused input


class RangeLeft(NamedTuple):
    name: str  # of the output that flags it, or of the input whose log has a hole
    description: str
    time: float  # the first

    def __str__(self) -> str:
        return f"{self.name}: {self.description} (first at time {self.time:g})"


@dataclass(frozen=True)
class Outcome:
    """`ending` is one of the words above, or what the model declares of a state's limits, such as "overturned"."""

    ending: str
    time: float
    cause: str = ""
    ranges_left: tuple[RangeLeft, ...] = ()  # the earliest first

    @property
    def finished(self) -> bool:
        return self.ending == FINISHED
