import sys
import sysconfig
from pathlib import Path

import pytest
from tools import missing


@pytest.fixture
def python_recipe():
    """The environment that docs/importing.md gives for the Python kind in a program that is not Python."""
    library = Path(*sysconfig.get_config_vars("LIBDIR", "INSTSONAME")) if sys.platform == "linux" else Path()
    if ".so" not in library.suffixes or not library.exists():
        missing("the recipe needs Linux and a Python with a shared library")
    return {"LD_PRELOAD": str(library), "PYTHONHOME": sys.base_prefix}
