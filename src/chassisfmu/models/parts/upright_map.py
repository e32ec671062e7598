"""The form of the smooth maps from an axle's coordinates to an upright's pose and its springs' lengths.

The wheel's steer is a polynomial in the rack and the travels. Steering then swings all else about a kingpin, so the
rest is nearly linear in the steer's sine and cosine, and needs few terms. The upright's attitude is its steer, then
its lean, then its pitch about the wheel's axis.

A spring's `travel` is that of both wheels in straight bounce at which it has the same length. One curve of force at
the wheel then serves whatever moves it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

Powers = tuple[int, ...]


def _terms(*rows: tuple[Powers, int], is_coupled: bool) -> list[Powers]:
    """Each row has the powers of the steering's variables, and the highest degree in the travels with them."""
    return sorted(
        (*leading, other, own)
        for leading, degree in rows
        for other in range(degree + 1 if is_coupled else 1)
        for own in range(degree - other + 1)
    )


@dataclass(frozen=True)
class MapForm:
    """The steer's terms are powers of the rack, the other travel and the wheel's own.

    Those of the `channels` are powers of the steer's versine and sine, and of the same two travels.
    """

    steer_terms: list[Powers]
    terms: list[Powers]
    channels: tuple[str, ...]

    def steer_sine(self, coefficients: Iterable[Any], rack: Any, own: Any, other: Any) -> Any:
        return polynomial(dict(zip(self.steer_terms, coefficients, strict=True)), (rack, other, own))

    def channel(self, coefficients: Sequence[Any], variables: Sequence[Any]) -> Any:
        return polynomial(dict(zip(self.terms, coefficients, strict=True)), variables)


def channel_variables(steer_sine: Any, steer_cosine: Any, own: Any, other: Any) -> tuple[Any, ...]:
    return 1 - steer_cosine, steer_sine, other, own


def polynomial(coefficients: Mapping[Powers, Any], variables: Sequence[Any]) -> Any:
    """By Horner's rule. The powers are sorted, and each variable's have no gap."""
    if not variables:
        return coefficients[()]
    groups = [list(group) for _, group in groupby(coefficients, key=lambda powers: powers[0])]
    *lower, total = (polynomial({powers[1:]: coefficients[powers] for powers in g}, variables[1:]) for g in groups)
    for term in reversed(lower):
        total = total * variables[0] + term
    return total


def _form(is_coupled: bool, channels: tuple[str, ...]) -> MapForm:
    steer = _terms(((0,), 4), ((1,), 3), ((2,), 2), ((3,), 2), ((4,), 1), ((5,), 1), is_coupled=is_coupled)
    terms = _terms(((0, 0), 4), ((0, 1), 2), ((1, 0), 2), ((1, 1), 1), is_coupled=is_coupled)
    return MapForm(steer, terms, channels)


_CHANNELS = ("centre_dx", "centre_dy", "lean_sine", "pitch", "spring_travel", "damper_travel")
INDEPENDENT = _form(False, _CHANNELS)
# Half of a solid axle's mass lies inboard of each wheel. The twist is a twist beam's.
# The bar's lift is what steering adds to the travel that an anti-roll bar sees.
COUPLED = _form(True, (*_CHANNELS, "mass_dx", "mass_dy", "mass_dz", "twist", "bar_lift"))
