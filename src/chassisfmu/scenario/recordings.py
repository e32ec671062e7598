"""How far a run's logs reach. Past its ends and in its gaps a channel is unknown, so no run goes there unasked."""

import math
from dataclasses import dataclass, replace

import numpy as np

from chassisfmu.errors import InputError
from chassisfmu.files.clocks import DAY, Origin
from chassisfmu.scenario import gaps
from chassisfmu.scenario.gaps import Recorded
from chassisfmu.scenario.log_times import both_ways
from chassisfmu.scenario.logs import Channel, Log
from chassisfmu.scenario.signals import Points

# A logger's channels start and stop within a sample of each other, and its clock jitters.
_FORGIVEN_INTERVALS = 1.5


@dataclass(frozen=True)
class _Recording:
    name: str
    log: object
    samples: Recorded
    first: float
    last: float
    slack: float  # s, by which a run may reach past its ends


@dataclass(frozen=True)
class _Placed:
    """Where a signal with the time of day lies on the run's clock."""

    origin: Origin
    start: float  # of that origin
    middle: float  # of its samples


class Recordings:
    """The inputs of a run that come from a log or from a table with a time."""

    def __init__(self) -> None:
        self._recordings: list[_Recording] = []
        self._first: _Placed | None = None
        self._first_dated: _Placed | None = None

    def aligned(self, samples: Points) -> Points:
        """Count the time from the start of the first signal that carries the time of day, if this one does too."""
        origin = samples.origin
        if origin is None:
            return samples
        start, middle = 0.0, float(samples.times[0] + samples.times[-1]) / 2
        if origin.date and self._first_dated:
            start = self._first_dated.start + origin.since(self._first_dated.origin)
        elif self._first:  # One of the two has no date, so it is of the day that brings them nearest.
            start = origin.since(self._first.origin)
            start += DAY * round((self._first.middle - start - middle) / DAY)
        placed = _Placed(origin, start, start + middle)
        self._first = self._first or placed
        self._first_dated = self._first_dated or (placed if origin.date else None)
        return replace(samples, times=samples.times + start, origin=None)

    def samples(self, given: Channel | Points, unit: str) -> Recorded:
        """Return a channel on the run's clock, without its empty rows."""
        if isinstance(given, Channel):
            return gaps.recorded(self.aligned(given.rows(unit)), given.log.max_gap)
        return gaps.recorded(self.aligned(given))

    def add(self, name: str, log: object, samples: Recorded) -> None:
        times = samples.times
        interval = np.median(np.diff(times)) if len(times) > 1 else 0.0
        # A few points that were typed into a file lie far apart, and are no sampled channel.
        slack = min(_FORGIVEN_INTERVALS * interval, 0.1 * (times[-1] - times[0]))
        self._recordings.append(_Recording(name, log, samples, float(times[0]), float(times[-1]), float(slack)))

    @property
    def spans(self) -> dict[str, tuple[float, float]]:
        return {recording.name: (recording.first, recording.last) for recording in self._recordings}

    @property
    def span(self) -> tuple[float, float] | None:
        """The time that all logs cover, where a log lasts as long as any of its channels."""
        by_log: dict[int, tuple[float, float]] = {}
        for recording in self._recordings:
            first, last = by_log.get(id(recording.log), (np.inf, -np.inf))
            by_log[id(recording.log)] = min(first, recording.first), max(last, recording.last)
        if not by_log:
            return None
        first, last = max(span[0] for span in by_log.values()), min(span[1] for span in by_log.values())
        if first > last:
            spans = " and ".join(f"from {begin:.12g} to {end:.12g} s" for begin, end in by_log.values())
            raise InputError(f"the logs share no time: they run {spans}")
        return first, last

    def notes(self, start: float, stop: float) -> list[gaps.Bridging]:
        """Name the short holes that a run crosses."""
        return [note for one in self._recordings for note in gaps.bridging_notes(one.name, one.samples, (start, stop))]

    def check(self, start: float, stop: float, extend: bool) -> None:
        """Refuse a run that a channel does not cover. With `extend` it need only meet the run somewhere."""
        for recording in self._recordings:
            first, last = recording.first, recording.last
            spans = (
                f"{recording.name}: the log runs from {first:.12g} to {last:.12g} s, "
                f"and the run from {start:.12g} to {stop:.12g} s"
            )
            if first < last and (start > last or stop < first):
                raise InputError(f"{spans}; leave stop_time out, or give start_time too")
            slack = recording.slack + 1e-9 * max(1, abs(stop))
            if not extend and (start < first - slack or stop > last + slack):
                raise InputError(
                    f"{spans}; keep start_time and stop_time within it, or let its first and last value last, "
                    "with extend=True in Python or --extend"
                )
            if holes := gaps.within(recording.samples.gaps, (start, stop)):
                longest = math.ceil(max(end - begin for begin, end in holes))
                bridging = both_ways("max_gap", longest) if isinstance(recording.log, Log) else "fill it in the table"
                raise InputError(
                    f"{recording.name}: the log has a gap {gaps.listed(holes)}; keep start_time and stop_time to one "
                    f"side of it or, if a straight line may stand for it: {bridging}"
                )
