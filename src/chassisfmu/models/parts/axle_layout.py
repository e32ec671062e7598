"""Which axles a configured FullVehicle has, and on which body."""

from typing import Any

from chassisfmu.modelling import Layout

MAX_AXLES = 9  # a rigid truck of five, or a tractor of three with a trailer of six


def own_axles(layout: Any) -> int:
    """Return how many are the vehicle's. The trailer's follow them."""
    return layout.NumAxl - getattr(layout, "NumTrailerAxl", 0)


def placed_axles(layout: Layout) -> list[int]:
    """Return those whose place and load do not follow from lf and lr."""
    return list(range(3 if own_axles(layout) == 2 else 2, layout.NumAxl + 1))


def axles_if_more(layout: Layout) -> int:
    return layout.NumAxl if layout.NumAxl > 2 else 0


def by_axle(front: float, others: float) -> Any:
    """Return a default for any number of axles."""
    return lambda layout: [front] + [others] * (layout.NumAxl - 1)
