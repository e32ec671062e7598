"""A script that saves an OpenCRG file's arrays. OpenCRG's C library can crash on a damaged file, so it runs apart."""

import sys

import numpy as np
import pycrg

WHEELS_REACH = 1.5  # m, to each side of the reference line
FINEST_STEP = 0.01  # m


def main(source: str, target: str) -> None:
    try:
        with pycrg.RoadSurface.open(source) as surface:
            grid = surface.grid()
            along_mode = surface.option_get_int(pycrg.CP_OPTION_BORDER_MODE_U) or 0
            closes = surface.option_get_int(pycrg.CP_OPTION_REF_LINE_CONTINUE) == pycrg.REF_LINE_CLOSE_TRACK
            is_closed = closes and bool(surface.closed_track_data()[1])
            beside = offsets_beside(surface, grid.v)
            # Rounding puts an edge just outside the grid, where the file's border modes and offsets would apply.
            surface.option_set_int(pycrg.CP_OPTION_BORDER_MODE_U, pycrg.BORDER_MODE_EX_KEEP)
            surface.option_set_int(pycrg.CP_OPTION_REF_LINE_CONTINUE, pycrg.REF_LINE_EXTRAPOLATE)
            surface.option_remove(pycrg.CP_OPTION_BORDER_OFFSET_U)
            heights_beside = surface.uv_to_z_many(grid.u[:, None], beside[None, :])
            surface.option_set_int(pycrg.CP_OPTION_BORDER_MODE_V, pycrg.BORDER_MODE_EX_KEEP)
            surface.option_remove(pycrg.CP_OPTION_BORDER_OFFSET_V)
            heights = surface.uv_to_z_many(grid.u[:, None], grid.v[None, :])
    except pycrg.OpenCRGError as error:
        sys.exit(" ".join(str(error).split()))
    v, heights = np.append(grid.v, beside), np.hstack([heights, heights_beside])
    order = np.argsort(v)
    np.savez(
        target,
        u=grid.u,
        v=v[order],
        x=grid.x,
        y=grid.y,
        z=grid.ref_z,
        heights=heights[:, order],
        along_mode=along_mode,
        is_closed=is_closed,
    )


def offsets_beside(surface: pycrg.RoadSurface, v: np.ndarray) -> np.ndarray:
    """Return where wheels run beside a narrow road, if the file says that something else lies there than its edge."""
    mode = surface.option_get_int(pycrg.CP_OPTION_BORDER_MODE_V)
    is_stated = mode in (pycrg.BORDER_MODE_EX_ZERO, pycrg.BORDER_MODE_REPEAT, pycrg.BORDER_MODE_REFLECT)
    if len(v) < 2 or not (is_stated or surface.option_get_double(pycrg.CP_OPTION_BORDER_OFFSET_V)):
        return np.empty(0)
    step = max(np.diff(v).min(), FINEST_STEP)
    right, left = (step * np.arange(1, (WHEELS_REACH - edge) / step + 1 - 1e-6) for edge in (-v[0], v[-1]))
    return np.append(v[0] - right, v[-1] + left)


if __name__ == "__main__":
    main(*sys.argv[1:])
