"""From a Road to the array that the road's part reads; scenario/roads/samples.py has its layout."""

import math
from typing import TYPE_CHECKING

import numpy as np

from chassisfmu.scenario.roads.centre_lines import CentreLine, running_integral
from chassisfmu.scenario.roads.samples import (
    CROWN_WIDTH,
    HEADER_SIZE,
    LEVEL_LINE,
    READ_WIDTH,
    Grid,
    Header,
    LineRow,
    SurfaceNode,
)

if TYPE_CHECKING:
    from chassisfmu.scenario.roads.road import Road

MOST_NODES = 8_100_000  # of a surface
_FINEST_SPACING = 0.005  # m, for a profile whose points are uneven
_OVERLAP = 2.0  # m, by which a surface that repeats reaches past its ends, for the contact patch
_RUN_OUT = 30.0  # m, over which a surface keeps its grade past its ends, for the longest vehicle


def packed(road: "Road") -> np.ndarray:
    line_grid, rows = _line(road.line)
    along, across, heights = _surface(road)
    nodes = np.stack(SurfaceNode(running_integral(heights, float(along.spacing)), heights), axis=-1)
    header = Header(line_grid, along, across, HEADER_SIZE + rows.size, float(road.width is None))
    return np.concatenate([header.flat(), rows.ravel(), nodes.ravel(), np.zeros(READ_WIDTH)])


def _grid(first: float, last: float, count: int, period: float = 0.0) -> Grid:
    spacing = (last - first) / (count - 1)
    return Grid(first, spacing, 1 / spacing, count - 1, period, 1 / period if period else 0.0)


def _line(line: CentreLine | None) -> tuple[Grid, np.ndarray]:
    if line is None:
        return _grid(0, 1, 2), np.array(LEVEL_LINE)
    shape = line.x, line.y, np.cos(line.heading), np.sin(line.heading), line.curvature
    rows = LineRow(*shape, line.height, line.grade, np.tan(line.bank), *line.friction)
    return _grid(0, line.length, len(line.distance), line.length * line.closed), np.stack(rows, axis=1)


def _surface(road: "Road") -> tuple[Grid, Grid, np.ndarray]:
    """Return the grids along and across the road, and the heights on them."""
    if road.width is not None:
        offsets, heights = road.width
        first, last, across = 0.0, float(road.distance[-1]), _grid(offsets[0], offsets[-1], len(offsets))
    else:
        first, last, heights = _even_tracks(road)
        across = _grid(-CROWN_WIDTH / 2, CROWN_WIDTH / 2, 2)
    spacing = (last - first) / (len(heights) - 1)
    if road.repeats:
        extra = math.ceil(_OVERLAP / spacing)
        heights = np.pad(heights[:-1], ((extra, extra + 1), (0, 0)), "wrap")
    elif any(road.end_grades):
        extra = math.ceil(_RUN_OUT / spacing)
        distance = first + spacing * np.arange(-extra, len(heights) + extra)
        heights = np.pad(heights, ((extra, extra), (0, 0)), "edge") + road.rise_beyond(distance)[:, None]
    else:
        extra = 0
    period = (last - first) * road.repeats
    return _grid(first - extra * spacing, last + extra * spacing, len(heights), period), across, heights


def _even_tracks(road: "Road") -> tuple[float, float, np.ndarray]:
    """Return the first and the last distance, and the left and right heights at even steps between them."""
    distance = np.asarray(road.distance, float)
    first, last = float(distance[0]), max(float(distance[-1]), distance[0] + _FINEST_SPACING)
    gaps = np.diff(distance, append=distance[-1] + (last - first) / max(len(distance) - 1, 1))
    if np.ptp(gaps) < 1e-6 * gaps[0] and len(distance) > 1:
        heights = np.stack([road.left, road.right], axis=1).astype(float)
    else:
        count = min(math.ceil((last - first) / max(gaps.min() / 4, _FINEST_SPACING)), MOST_NODES // 2) + 1
        even = np.linspace(first, last, count)
        heights = np.stack([np.interp(even, distance, track) for track in (road.left, road.right)], axis=1)
    return first, last, heights
