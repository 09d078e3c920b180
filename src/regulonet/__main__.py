"""Run the command line as ``python -m regulonet``."""

import sys

from regulonet.cli import main

sys.exit(main())
