"""Build the FMUs into fmus/. The same as `chassisfmu build`, with the same options."""

import sys

from chassisfmu.cli import main

if __name__ == "__main__":
    sys.exit(main(["build", *sys.argv[1:]]))
