"""The builds behind runs. Code is traced and compiled once for each structure; a new value is only new data."""

import functools
import io
import pickle
from typing import TYPE_CHECKING

from chassisfmu import cache
from chassisfmu.engine.fmu import Fmu, Recipe, from_bytes
from chassisfmu.engine.variant_fmu import VariantFmu
from chassisfmu.fmi.native.processor import instruction_set
from chassisfmu.fmi.native.variants import Variant

if TYPE_CHECKING:
    from chassisfmu.fmi.native.data_map import DataMap
    from chassisfmu.modelling.configuration import Configuration

# The language and the compiler are imported where they are needed: a run from the cache needs neither.


def build_key(*parts: object) -> str:
    """Return a cache key that changes with these parts, this package's code and libraries, and the processor."""
    return cache.key_of(cache.installation(), instruction_set(), *parts)


def built(configuration: "Configuration") -> bytes:
    """Return the exported native FMU of exactly this configuration."""
    from chassisfmu.fmi import archive
    from chassisfmu.fmi.native import compiler
    from chassisfmu.tracing.kernels import Trace

    content = io.BytesIO()
    archive.write_zip(content, archive.native_files(Trace(configuration), compiler.platforms(None), lambda line: None))
    return content.getvalue()


def shared_build(configuration: "Configuration", code_name: str, recipe: Recipe | None = None) -> VariantFmu:
    """Return an FMU with this configuration's values, on the cached code of the first one of its structure.

    code_name: stands for the model's class. For one whose code lies outside this package, it must change with that.
    recipe: gives the configuration again, should that be asked for.
    """
    from chassisfmu.fmi.native.data_map import values_in_code

    key = build_key("code", code_name, values_in_code(configuration))
    code, data_map = _code(key, configuration)
    if (reach := data_map.reach_of(configuration)) != data_map.reach:
        key = build_key(key, reach)
        code, data_map = _code(key, configuration)
    return variant_fmu(code, key, data_map.variant(configuration), recipe or functools.partial(_itself, configuration))


def variant_fmu(code: Fmu, code_key: str, variant: Variant, recipe: Recipe) -> VariantFmu:
    return VariantFmu(code, code_key, variant, functools.partial(_built_from, recipe), recipe)


def _itself(configuration: "Configuration") -> "Configuration":
    return configuration


def _built_from(recipe: Recipe) -> bytes:
    return built(recipe())


def cached_code(key: str) -> Fmu | None:
    """Return the FMU that has a VariantFmu's `code_key`, unless the cache has dropped it."""
    entry = cache.fetch(key)
    return from_bytes(pickle.loads(entry)[0]) if entry else None


def _code(key: str, configuration: "Configuration") -> "tuple[Fmu, DataMap]":
    def trace_and_compile() -> bytes:
        from chassisfmu.fmi.native.run_build import build_for_runs

        content, data_map = build_for_runs(configuration)
        return pickle.dumps((content, pickle.dumps(data_map)))  # Apart, because unpickling the map imports CasADi.

    def unpack() -> "tuple[Fmu, DataMap]":
        content, data_map = pickle.loads(cache.stored(key, trace_and_compile))
        return from_bytes(content), pickle.loads(data_map)

    return cache.remembered(key, unpack, lambda unpacked: len(unpacked[0].content))
