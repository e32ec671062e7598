"""What a run on this machine needs of an FMU: one instruction set, and only the kernels of one use.

It gives the same bits as the exported FMU, and takes a fraction of the time to make.
"""

import io
from typing import Literal, NamedTuple

from chassisfmu.fmi import archive
from chassisfmu.modelling.configuration import Configuration
from chassisfmu.tracing.kernels import Trace
from chassisfmu.tracing.table_store import TableStore


class RunBuild(NamedTuple):
    content: bytes  # an .fmu with a description and a library. Key it in a cache by `processor.instruction_set()`.
    tables: TableStore  # packs the tables of any configuration of the same layout


def build_for_runs(configuration: Configuration, use: Literal["stepping", "linearising"] = "stepping") -> RunBuild:
    """Trace and compile a model. Both uses have the same variables.

    use: "stepping" gives Co-Simulation and the runtime's own loops. "linearising" gives Model Exchange without events,
        and directional derivatives by inputs and states.
    """
    trace = Trace(configuration, use)
    content = io.BytesIO()
    archive.write_zip(content, archive.files_for_runs(trace))
    return RunBuild(content.getvalue(), trace.tables)
