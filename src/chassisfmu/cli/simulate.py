"""`chassisfmu simulate` and `chassisfmu road`"""

import argparse
from pathlib import Path

from chassisfmu.cli import results, run_options, targets


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "simulate", help="run a model", description="Run a model, and print each output's range and final value."
    )
    run_options.add_run_options(parser)
    results.add_options(parser)
    parser.set_defaults(run=_simulate)

    parser = commands.add_parser(
        "road", help="write a road's heights", description="Write a road's left and right heights for other tools."
    )
    parser.add_argument("road", metavar="ROAD", help=run_options.ROADS)
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="default: road.csv, unless that exists")
    parser.set_defaults(run=_road)


@run_options.plain_warnings
def _simulate(arguments: argparse.Namespace) -> None:
    from chassisfmu.simulation import simulate

    results.check_targets(arguments)
    with results.showing_failed_run(arguments):
        result = simulate(arguments.source, outputs=arguments.output, **run_options.run_arguments(arguments))
    results.show(result, arguments)


def _road(arguments: argparse.Namespace) -> None:
    from chassisfmu.scenario.excitations import road

    out = arguments.out or targets.unused(Path("road.csv"))
    targets.check(out=out)
    made = road(arguments.road)
    made.to_csv(out)
    heights = ", ".join(f"{1e3 * track.std():.4g}" for track in (made.left, made.right))
    print(f"{out}: {made.length:g} m in {len(made.distance)} points; RMS left, right: {heights} mm")
