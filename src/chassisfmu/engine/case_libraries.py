"""The libraries that run a model's cases in vector lanes: when one pays, and where it is kept."""

import functools
import pickle
import platform
from collections.abc import Sequence

import numpy as np

from chassisfmu import cache
from chassisfmu.engine import builds
from chassisfmu.engine.fmu import Fmu
from chassisfmu.fmi.native.case_library import MAX_STATES, CaseLibrary, Loops

# Cases times steps. A smaller job ends sooner than the library is compiled, even if it is run many times.
_WORTH_COMPILING = 2_000_000


def may_have(fmu: Fmu) -> bool:
    """A library is traced from the model's code, which an .fmu file lacks. The driver is sampled, so it has none."""
    return "driver.target_speed" not in fmu and bool(fmu.is_native and fmu.recipe)


def is_small(fmu: Fmu) -> bool:
    """Whether even the whole model may fit a library. It saves tracing a large one to find out."""
    return may_have(fmu) and len(fmu.description.derivatives) <= MAX_STATES


def is_worth_compiling(case_count: int, step_count: int) -> bool:
    return case_count * step_count >= _WORTH_COMPILING


def library(fmu: Fmu, varying: Sequence[int], wanted: Sequence[int], loops: Loops = "runs") -> CaseLibrary | None:
    """Return `case_library` of the FMU's model. Each machine compiles its own, for its kind of processor."""

    def compile_anew() -> bytes:
        from chassisfmu.fmi.native.case_source import case_library

        assert fmu.recipe is not None
        return pickle.dumps(case_library(fmu.recipe(), varying, wanted, loops))

    key = builds.build_key("cases", loops, fmu.code.digest, varying, wanted, _processor())
    return cache.remembered(key, lambda: pickle.loads(cache.stored(key, compile_anew)))


@functools.cache
def _processor() -> list[object]:
    """Machines may share a home folder, and with it the cache."""
    return [platform.node(), np.show_config("dicts").get("SIMD Extensions")]
