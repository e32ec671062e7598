"""`chassisfmu build`"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from chassisfmu import terminal
from chassisfmu.cli.run_options import ROADS
from chassisfmu.errors import InputError

if TYPE_CHECKING:
    from chassisfmu.modelling.configuration import Configuration

_SUITS = {
    "native": "any FMI 2.0 tool: OpenModelica, OMSimulator, FMPy, ...",
    "python": "tools that run in Python: FMPy, PyFMI",
}


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "build",
        help="write FMUs",
        description="Write DIR/KIND/MODEL.fmu, and with the native kind DIR/modelica/ChassisFmu.",
    )
    parser.add_argument(
        "source",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="a vehicle file (.toml) or your own model (.py); default: every model with its default values",
    )
    parser.add_argument("--kind", choices=["python", "native", "both"], default="both")
    parser.add_argument("--out", type=Path, default=Path("fmus"), metavar="DIR", help="default: fmus")
    parser.add_argument(
        "--platform",
        action="append",
        choices=["linux64", "aarch64-linux", "win64", "darwin64", "all"],
        help="what the native kind is compiled for (repeatable); default: this machine",
    )
    parser.add_argument(
        "--model",
        action="append",
        metavar="NAME",
        help="build only this model, or your own .py that holds the vehicle file's car (repeatable)",
    )
    parser.add_argument("--driver", action="store_true", help="build one car with a road and a driver in it")
    parser.add_argument("--road", help=f"with --driver: {ROADS}; default: level")
    parser.add_argument("--speed", help="with --driver: the initial speed, like '80 km/h'; default: 0")
    parser.set_defaults(run=_build)


def _build(arguments: argparse.Namespace) -> None:
    from chassisfmu.building import build
    from chassisfmu.fmi.modelica import package

    if not arguments.driver and (arguments.road or arguments.speed):
        raise InputError("--road and --speed need --driver")
    written = build(
        _driven(arguments) if arguments.driver else arguments.source,
        kind=arguments.kind,
        out=arguments.out,
        platform=arguments.platform,
        models=None if arguments.driver else arguments.model,
        progress=terminal.tell,
    )
    rows = [("file", "size", "for")]
    rows += [(str(path), f"{path.stat().st_size / 1e3:.0f} kB", _SUITS[path.parent.name]) for path in written]
    print(terminal.table(rows, left=(0, 2)))
    if arguments.kind != "python":
        print(f"In Modelica, load {arguments.out / package.FOLDER / 'package.mo'}")


def _driven(arguments: argparse.Namespace) -> "Configuration":
    from chassisfmu.driven_model import driven

    model, *others = arguments.model or [None]
    source = arguments.source or model
    if others or source is None:
        raise InputError("--driver builds one car; give its file, or one --model")
    return driven(source, arguments.road, arguments.speed or 0.0, model=model)
