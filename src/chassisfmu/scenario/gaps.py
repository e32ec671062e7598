"""Where a recorded channel has no samples, though its own rate calls for some."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.scenario.signals import Points

Span = tuple[float, float]

# A hole is so many of the channel's usual intervals long, and so many seconds.
_DROPOUT = (1.75, 0.0)
_LONG, _VERY_LONG = (2.5, 2.0), (5.5, 0.5)
_LEAST_EMPTY_ROWS = 2  # in a gap; one cell may be left out of a typed table
_LEAST_SAMPLES = 30  # fewer may be typed points, between which a line is meant
_STEADY_SHARE = 0.8  # of the intervals, that lie within a factor of 3 of the usual one
_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Recorded(Points):
    """A channel's samples. Each hole runs from the last sample before it to the first one after it."""

    gaps: Sequence[Span] = ()  # nothing is known there
    bridged: Sequence[Span] = ()  # short holes, which a straight line crosses


def recorded(rows: Points, max_gap: float = 0.0) -> Recorded:
    """Return the rows that are not NaN, with their holes. One of up to `max_gap` seconds is no gap."""
    known = np.flatnonzero(~np.isnan(rows.values))
    if not len(known):
        raise InputError("holds no numbers")
    times, values = rows.times[known], rows.values[known]
    intervals, empty_rows = np.diff(times), np.diff(known) - 1
    steps = intervals[intervals > 0]
    if len(steps) < 2:
        return Recorded(times, values, rows.origin)
    # A slow channel in a fast table alternates between two intervals, so the usual one is the longer.
    usual = np.quantile(steps, 0.9 if len(steps) >= _LEAST_SAMPLES else 0.5, method="lower")
    is_steady = np.mean(np.abs(np.log(steps / usual)) < np.log(3)) > _STEADY_SHARE
    is_sampled = np.full(len(intervals), len(steps) >= _LEAST_SAMPLES)
    # A first or last point with its neighbour's value only says how long that lasts.
    is_sampled[[0, -1]] &= np.diff(values)[[0, -1]] != 0

    def longer_than(count: float, seconds: float) -> np.ndarray:
        return intervals > max(count * usual, seconds)

    is_very_long = longer_than(*_VERY_LONG)
    is_long = is_very_long | longer_than(*_LONG)
    # Uneven samples, as of a logger that waits for events, scatter so widely that a long pause may be chance.
    lacks_rows = is_sampled & (is_steady | is_long)
    is_unknown = (is_sampled & (is_steady | is_very_long)) | (empty_rows >= _LEAST_EMPTY_ROWS)
    is_gap = is_long & is_unknown & (intervals > max_gap * (1 + 1e-9))
    is_bridged = longer_than(*_DROPOUT) & (lacks_rows | (empty_rows > 0)) & ~is_gap
    gaps, bridged = (
        list(zip(times[:-1][chosen].tolist(), times[1:][chosen].tolist(), strict=True))
        for chosen in (is_gap, is_bridged)
    )
    return Recorded(times, values, rows.origin, gaps, bridged)


def within(holes: Sequence[Span], span: Span) -> list[Span]:
    """Return the holes that reach into a span, by more than rounding."""
    slack = 1e-9 * max(1, abs(span[1]))
    return [(begin, end) for begin, end in holes if begin < span[1] - slack and end > span[0] + slack]


def between(holes: Sequence[Span], span: Span) -> list[Span]:
    """Return what the holes leave of a span."""
    start, stop = span
    left = []
    for begin, end in sorted(within(holes, span)):
        if begin > start:
            left.append((start, begin))
        start = max(start, end)
    return [*left, (start, stop)] if start < stop else left


def listed(spans: Sequence[Span]) -> str:
    """Return a text such as "from 20 to 35 s and from 41 to 42 s"."""
    named = " and ".join(f"from {begin:.12g} to {end:.12g} s" for begin, end in spans[:_MOST_NAMED])
    return named + (f", and in {len(spans) - _MOST_NAMED} more places" if len(spans) > _MOST_NAMED else "")


class Bridging(NamedTuple):
    """The short holes of one channel that a run crosses."""

    name: str
    description: str
    time: float  # at which the first begins

    def __str__(self) -> str:
        return f"{self.name}: {self.description}"


def bridging_notes(name: str, channel: Recorded, span: Span) -> list[Bridging]:
    holes = sorted(within(channel.bridged, span), key=lambda hole: round(hole[0] - hole[1], 9))
    description = f"a straight line stands for the samples that are missing {listed(holes)}"
    return [Bridging(name, description, max(min(holes)[0], float(span[0])))] if holes else []
