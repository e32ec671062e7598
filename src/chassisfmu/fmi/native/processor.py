"""This machine's processor."""

import functools
import platform

from numpy._core._multiarray_umath import __cpu_features__ as _FEATURES

from chassisfmu.cache import key_of


@functools.cache
def instruction_set() -> str:
    """Return the widest of those in runtime/lanes.h that it has. On ARM that is the baseline."""
    if all(_FEATURES.get(name) for name in ("AVX512F", "AVX512VL", "AVX512DQ")):
        return "AVX512"
    return "AVX2" if _FEATURES.get("AVX2") else "SSE2"


def machine_key() -> str:
    """Code for lanes uses every instruction of its machine, and machines may share a home folder with its cache."""
    return _key_of_node(platform.node())


@functools.cache
def _key_of_node(node: str) -> str:
    return key_of(node, _FEATURES)
