"""What the commands that give one result do with it: save it, draw it and sum it up."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from chassisfmu import terminal
from chassisfmu.cli import targets
from chassisfmu.errors import SimulationError

if TYPE_CHECKING:
    from chassisfmu.engine.result import Result


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", action="append", metavar="NAME", help="record only these (repeatable)")
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="save the signals")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw them, as .png, .svg or .pdf")


def check_targets(arguments: argparse.Namespace, **others: Path | None) -> None:
    from chassisfmu.files.tabular import check_name

    targets.check(out=arguments.out, plot=arguments.plot, **others)
    if arguments.out:
        check_name(arguments.out)


@contextmanager
def showing_failed_run(arguments: argparse.Namespace) -> Iterator[None]:
    """Show a failed run as far as it went, and pass its error on."""
    try:
        yield
    except SimulationError as error:
        if error.result is not None and len(error.result.time):
            for left in error.result.outcome.ranges_left:
                terminal.tell(f"warning: {left}")
            show(error.result, arguments)
        raise


def show(result: "Result", arguments: argparse.Namespace) -> None:
    if arguments.out:
        result.to_csv(arguments.out)
    if arguments.plot:
        result.plot(path=arguments.plot)
    rows: list[tuple[str, ...]] = [("", "min", "max", "final", "unit")]
    for name, values in result.items():
        numbers = (f"{value:.6g}" for value in (values.min(), values.max(), values[-1]))
        rows.append((name, *numbers, result.units[name]))
    print(terminal.table(rows, left=(0, 4)))
