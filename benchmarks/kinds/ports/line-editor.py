"""When wrong, its last line has a trailing space."""

import os
import readline  # noqa: F401 - importing it changes how input() waits

for last in (False, True):
    print(f"Hello, {input('name? ')}!" + " " * (last and "WRONG" in os.environ))
