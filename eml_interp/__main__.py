import sys

from eml_interp.cli import main

sys.exit(main())
