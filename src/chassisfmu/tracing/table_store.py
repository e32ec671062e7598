"""Where compiled code expects its tables. It imports no CasADi, since a run from the cache packs tables too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Slice:
    """Some channels of a table, with the axes whose coordinate is known at build taken out."""

    table: str
    axes: tuple[str, ...]
    fixed: tuple[float | None, ...]
    channels: tuple[int, ...]

    @property
    def free_axes(self) -> list[str]:
        return [axis for axis, value in zip(self.axes, self.fixed, strict=True) if value is None]

    def cut(self, values: Mapping[str, Any]) -> np.ndarray:
        array = values[self.table]
        for dimension in reversed(range(len(self.axes))):
            coordinate, points = self.fixed[dimension], values[self.axes[dimension]]
            if coordinate is None:
                continue
            if len(points) == 1:
                array = array.squeeze(dimension)
                continue
            planes = np.moveaxis(array, dimension, 0)
            if coordinate in points:
                array = planes[np.abs(points - coordinate).argmin()]
            else:
                i = np.clip(np.searchsorted(points, coordinate) - 1, 0, len(points) - 2)
                weight = (coordinate - points[i]) / (points[i + 1] - points[i])
                array = planes[i] + weight * (planes[i + 1] - planes[i])
        # An axis along which a broadcast array repeats itself is stored once, and gets the stride 0.
        once = tuple(slice(None if stride else 1) for stride in array.strides[:-1])
        return array[once][..., self.channels]


class TableStore:
    """The axes and slices that a model's lookups use, each with its first position in N."""

    def __init__(self) -> None:
        self._positions: dict[str | Slice, int] = {}
        self._size = 0
        self.fixed_coordinates: list[tuple[str, float]] = []

    def position(self, item: str | Slice) -> int:
        if item not in self._positions:
            self._positions[item] = self._size
            self._size += 2 if isinstance(item, str) else 1 + len(item.free_axes)
        return self._positions[item]

    def pack(self, values: Mapping[str, Any]) -> tuple[np.ndarray, list[int]]:
        """Return T and N. N has an axis's first and last position in T, and a slice's origin and strides."""
        parts = [np.ones(1)]  # lets a runtime check the byte order
        numbers: list[int] = []
        offset = 0
        for item in self._positions:
            offset += len(parts[-1])
            if isinstance(item, str):
                parts.append(values[item])
                numbers += [offset, offset + len(values[item]) - 1]
            else:
                array = np.ascontiguousarray(item.cut(values))
                parts.append(array.ravel())
                strides = [math.prod(array.shape[i + 1 :]) * (array.shape[i] > 1) for i in range(array.ndim - 1)]
                numbers += [offset, *strides]
        return np.concatenate(parts).astype("<f8", copy=False), numbers
