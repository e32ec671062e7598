"""Tests that need a program or package from outside skip without it, or fail if CHASSISFMU_REQUIRE_TOOLS=1."""

import os

import pytest

from benchmarks.programs import MissingProgram, environment, find

__all__ = ["environment", "missing", "require"]


def require(name):
    """Return the program's path. Run omc with `env=environment()`, so that it finds its compiler."""
    try:
        return find(name)
    except MissingProgram as error:
        reason = str(error)
    return missing(reason)


def missing(reason):
    if os.environ.get("CHASSISFMU_REQUIRE_TOOLS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
