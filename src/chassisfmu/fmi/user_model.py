"""Finding the models in a user's Python file."""

import runpy
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from chassisfmu.errors import InputError
from chassisfmu.modelling import Model, Part
from chassisfmu.tracing.trace.scope import blame

_RUN_NAME = "chassisfmu_user_model"


def load_models(path: Path) -> list[type[Model]]:
    """Run the file. Return the models that it defines, except those that are only another one's base or part."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    folder = str(path.parent.absolute())
    imported = set(sys.modules)
    sys.path.insert(0, folder)
    try:
        namespace = runpy.run_path(str(path), run_name=_RUN_NAME)
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise blame(error, str(path)) from error
    finally:
        sys.path.remove(folder)
        # The next build must see an edited neighbour, or another folder's of the same name.
        for name in set(sys.modules) - imported:
            if PathFinder.find_spec(name.partition(".")[0], [folder]):
                del sys.modules[name]
    classes = [value for value in namespace.values() if isinstance(value, type) and issubclass(value, Model)]
    own = [model for model in dict.fromkeys(classes) if model.__module__ == _RUN_NAME]
    if not own:
        raise InputError(f"{path}: defines no model; derive a class from chassisfmu.modelling.Model")
    bases = {base for model in own for base in model.__mro__[1:]}
    parts = [value for host in {*own, *bases} for value in vars(host).values() if isinstance(value, Part)]
    used = bases.union(*(part.models for part in parts))
    return [model for model in own if model not in used]
