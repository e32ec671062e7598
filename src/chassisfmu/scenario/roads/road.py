"""Roads: heights over distance under the left and the right wheels. Up is positive."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.files import tabular
from chassisfmu.scenario.roads.centre_lines import CentreLine
from chassisfmu.scenario.roads.packing import packed
from chassisfmu.scenario.signals import check_numbers
from chassisfmu.storage import digest

CLASSES = "ABCDEFGH"
_CLASS_A = 16e-6  # m³, at the reference frequency
_REFERENCE = 0.1  # cycle/m
_BAND = (0.011, 2.83)  # cycle/m
_SPACING = 0.025  # m; linear interpolation then keeps 98 % of the shortest wave
_LENGTHS = (100.0, 200_000.0)  # m
HILL = 0.3  # m; measured heights that span more hold a climb, which goes on beyond the road's ends
GRADE_LENGTH = 10.0  # m, over which that climb is smoothed
_COHERENCE_DECAY = 4.0  # per cycle across the track


class Width(NamedTuple):
    """Heights all across a road: a row for each of its distances, and a column for each even offset to the right."""

    offsets: np.ndarray
    heights: np.ndarray


@dataclass(frozen=True, eq=False)
class Road:
    """The front wheels start at the tracks' distance 0. Beyond their ends they go on at their `end_grades`.

    Tracks that `repeat` join their end to their start instead. Those that `end` may not be driven past that.
    They lie on the centre `line`, if there is one. `width` takes their place under a car that knows where it is.
    """

    distance: np.ndarray
    left: np.ndarray
    right: np.ndarray
    name: str = "given as points"
    repeats: bool = False
    ends: bool = False
    line: CentreLine | None = None
    width: Width | None = None
    end_grades: tuple[float, float] = (0.0, 0.0)

    @property
    def length(self) -> float:
        return self.line.length if self.line else float(self.distance[-1])

    @property
    def end(self) -> float:
        """How far it may be driven."""
        of_tracks = float(self.distance[-1]) if self.ends else math.inf
        return min(of_tracks, self.line.length) if self.line and self.line.ends else of_tracks

    @cached_property
    def samples(self) -> np.ndarray:
        """The road as the road's part reads it."""
        return packed(self)

    @cached_property
    def digest(self) -> str:
        """A text that changes with the samples."""
        return digest(self.samples.data)

    def heights(self, distance: ArrayLike, sides: int = 2) -> np.ndarray:
        """Return the left and the right height at these distances, without the bank's part. One side is the left."""
        at = np.asarray(distance, float)
        on_tracks = at % self.distance[-1] if self.repeats else at
        tracks = np.array([np.interp(on_tracks, self.distance, track) for track in (self.left, self.right)[:sides]])
        if any(self.end_grades):
            tracks += self.rise_beyond(at)
        return tracks + self.line.heights(at) if self.line else tracks

    def rise_beyond(self, distance: np.ndarray) -> np.ndarray:
        """Return the height above the tracks' nearer end, at distances beyond it."""
        before, after = np.minimum(distance - self.distance[0], 0), np.maximum(distance - self.distance[-1], 0)
        return self.end_grades[0] * before + self.end_grades[1] * after

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `profile` reads."""
        if self.line:
            raise InputError(f"{self.name} has a centre line, which this file cannot hold; build it into an FMU")
        tabular.write_columns(path, {"distance [m]": self.distance, "left [m]": self.left, "right [m]": self.right})


def iso8608(road_class: str = "B", seed: int = 0, length: float = 2000.0, track: float = 1.55) -> Road:
    """Return a random road of an ISO 8608 class, A (smoothest) to H, that repeats after `length` metres.

    Each track has exactly the class's spectrum from 0.011 to 2.83 cycle/m. The two, `track` metres apart, share
    their long waves and not their short ones: their correlation at n cycle/m is exp(-4 n track).
    """
    if not isinstance(road_class, str) or road_class.upper() not in list(CLASSES):
        raise InputError(f"the road class {road_class!r} is none of {', '.join(CLASSES)}")
    check_numbers("iso8608", seed=seed, length=length, track=track)
    if not _LENGTHS[0] <= length <= _LENGTHS[1]:
        raise InputError(f"the road's length = {length:g} m must lie from {_LENGTHS[0]:g} to {_LENGTHS[1]:g} m")
    if track < 0:
        raise InputError(f"the road's track = {track:g} m must not be negative")
    if seed < 0 or not float(seed).is_integer():
        raise InputError(f"the road's seed = {seed} must be a whole number, and not negative")
    count = round(length / _SPACING)
    frequency = np.fft.rfftfreq(count, length / count)
    inside = (_BAND[0] <= frequency) & (frequency <= _BAND[1])
    waves = frequency[inside]
    density = _CLASS_A * 4 ** CLASSES.index(road_class.upper()) * (_REFERENCE / waves) ** 2
    random = np.random.default_rng(int(seed))
    phase = random.uniform(0, 2 * math.pi, len(waves))
    # Phases that differ by a normal angle of variance v correlate by exp(-v / 2).
    shift = random.standard_normal(len(waves)) * np.sqrt(2 * _COHERENCE_DECAY * track * waves)
    spectra = np.zeros((2, len(frequency)), complex)
    spectra[:, inside] = np.sqrt(2 * density / length) * np.exp(1j * np.array([phase, phase + shift]))
    left, right = (np.append(heights, heights[0]) for heights in np.fft.irfft(spectra, count) * count / 2)
    return Road(
        np.linspace(0, length, count + 1),
        left,
        right,
        f"ISO 8608 class {road_class.upper()}, seed {seed:g}",
        repeats=True,
    )


def bump(height: float = 0.05, length: float = 1.0, at: float = 5.0, side: str = "both") -> Road:
    """Return a level road with one (1 - cos) bump, which begins `at` metres ahead. A negative height is a hole."""
    check_numbers("bump", height=height, length=length, at=at)
    if not isinstance(side, str) or side not in ("both", "left", "right"):
        raise InputError(f"the bump's side = {side!r} must be both, left or right")
    if not (length > 0 and at >= 0):
        raise InputError(f"the bump's length = {length:g} m must be positive, and at = {at:g} m not negative")
    along = np.linspace(0, 1, 401)
    shape = height * np.sin(math.pi * along) ** 2
    shape[-1] = 0
    name = f"level, with a bump {1e3 * height:g} mm high and {length:g} m long"
    return Road(at + length * along, shape * (side != "right"), shape * (side != "left"), name)


def check_flag(name: str, value: object) -> None:
    """Any text would count as true."""
    if not (isinstance(value, int | float | np.bool_ | np.integer) and value in (0, 1)):
        raise InputError(f"the road's {name} = {value!r:.60} must be True or False")


def file_path(function: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{function} takes the name of a file, not {path!r:.60}")
    return Path(path)
