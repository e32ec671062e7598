"""For tests of physics alone: an FMU that steps with the exported one's bits, and is built in a third of the time."""

from chassisfmu.fmi.native.run_build import build_for_runs


def stepping_fmu(configuration, folder):
    path = folder / f"{configuration.name}.fmu"
    path.write_bytes(build_for_runs(configuration).content)
    return path
