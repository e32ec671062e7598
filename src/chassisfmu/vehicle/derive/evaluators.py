"""The models' own equations, for the figures and values that follow from them. Each structure is traced once."""

from chassisfmu import cache
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.modelling.variables import Breakpoints, Constant, Option
from chassisfmu.tracing.evaluation import Evaluator


def evaluator_for(configuration: Configuration) -> Evaluator:
    """Return an evaluator that was traced for this structure. Pass it the configuration, for the values."""
    structure: list[object] = []
    for name, declared in configuration.declarations.items():
        if isinstance(declared, Breakpoints):
            structure.append(len(configuration.values[name]) == 1)
        elif isinstance(declared, Option) or (isinstance(declared, Constant) and declared.type != "Real"):
            structure.append(configuration.values[name])
    key = repr((configuration.model, structure))
    # A user's class may be edited, and the disk would not know.
    classes = [value for value in (configuration.model, *structure) if isinstance(value, type)]
    is_shipped = all(model.__module__.startswith("chassisfmu.") for model in classes)
    return cache.remembered(("evaluator", key), lambda: Evaluator(configuration, key if is_shipped else None))
