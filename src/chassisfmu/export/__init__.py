"""From a configured model to .fmu files."""
