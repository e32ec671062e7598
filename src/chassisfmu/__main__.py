import sys

from chassisfmu.cli import main

sys.exit(main())
