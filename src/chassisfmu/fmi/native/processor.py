"""This machine's processor."""

import functools

from numpy._core._multiarray_umath import __cpu_features__ as _FEATURES


@functools.cache
def instruction_set() -> str:
    """Return the widest of those in runtime/lanes.h that it has. On ARM that is the baseline."""
    if all(_FEATURES.get(name) for name in ("AVX512F", "AVX512VL", "AVX512DQ")):
        return "AVX512"
    return "AVX2" if _FEATURES.get("AVX2") else "SSE2"
