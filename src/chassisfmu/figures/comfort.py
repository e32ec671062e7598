"""ISO 2631-1: how strongly a seated person feels vibration at each frequency."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from chassisfmu.errors import InputError
from chassisfmu.scenario.signals import seconds

_RING_DOWN = 6.0  # s, in which the filters' slowest poles fall to 2e-5
_SHORTEST_STEP = 1e-6  # s


def weighting(name: str, frequency: ArrayLike) -> np.ndarray:
    """Return the magnitude of "Wk" (vertical) or "Wd" (horizontal) at frequencies in Hz, band limits included."""
    return np.abs(_filter_response(name, frequency))


def _filter_response(name: str, frequency: ArrayLike) -> np.ndarray:
    s = 1j * np.asarray(frequency, float)

    def resonance(corner: float, quality: float) -> np.ndarray:
        return 1 + s / (quality * corner) + (s / corner) ** 2

    band = (s / 0.4) ** 2 / resonance(0.4, 0.5**0.5) / resonance(100, 0.5**0.5)
    if name.lower() == "wd":
        return band * (1 + s / 2) / resonance(2, 0.63)
    if name.lower() == "wk":
        upward_step = resonance(2.37, 0.91) / resonance(3.35, 0.91) * (2.37 / 3.35) ** 2
        return band * (1 + s / 12.5) / resonance(12.5, 0.63) * upward_step
    raise InputError(f"the weighting {name!r} is neither Wk nor Wd")


def weighted_rms(time: ArrayLike, acceleration: ArrayLike, name: str = "Wk") -> float:
    """Return the frequency-weighted RMS of an evenly sampled acceleration, which had its first value before."""
    time, values = seconds(time), np.asarray(acceleration, float)
    if values.ndim != 1 or values.shape != time.shape or len(time) < 3:
        raise InputError("a weighted RMS needs one signal with at least three samples, and a time for each")
    steps = np.diff(time[:-1])  # A run's last step may be a short one.
    step = float(steps.mean())
    if not np.ptp(steps) < 0.01 * step:
        raise InputError("a weighted RMS needs evenly spaced times")
    if step < _SHORTEST_STEP:
        raise InputError(f"a weighted RMS needs samples at least {_SHORTEST_STEP:g} s apart")
    # An FFT joins a signal's end to its start, so the filter gets time to come to rest between them.
    size = _quick_size(len(values) + round(_RING_DOWN / step))
    spectrum = np.fft.rfft(values - values[0], size) * _sampled_response(name, size, float(f"{step:.9g}"))
    felt = np.fft.irfft(spectrum, size)[: len(values)]
    return float(np.sqrt(np.square(felt).mean()))


@lru_cache(maxsize=16)
def _quick_size(count: int) -> int:
    return min(odd << (-(-count // odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15, 25))


@lru_cache(maxsize=4)
def _sampled_response(name: str, size: int, step: float) -> np.ndarray:
    return _filter_response(name, np.fft.rfftfreq(size, step))
