"""Which axles a configured FullVehicle has, and on which body."""

from typing import Any

from chassisfmu.modelling import Constant, Layout

MAX_AXLES = 9  # a rigid truck of five, or a tractor of three with a trailer of six


def axle_count() -> Constant:
    """Declare it in a part that serves any vehicle. `per_axle` and `per_wheel` are then the shapes of its arrays."""
    return Constant("1", "Number of axles, with a trailer's", type="Integer", default=2, min=2, max=MAX_AXLES)


def per_axle(layout: Layout) -> int:
    return layout.NumAxl


def per_wheel(layout: Layout) -> int:
    return 2 * layout.NumAxl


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
