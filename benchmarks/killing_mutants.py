"""Measures how far `mutate --save` takes a suite that has only a bundle's own sessions.

    python benchmarks/killing_mutants.py BUNDLE [--seconds 600] [--published]

The suite gets our EML and our port of the bundle's program, or with --published the bundle's own
EML and Python. No mutant is marked as equivalent, and the cache starts empty.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness.suite.bundle import read_bundle
from harness.suite.bundle_import import lay_out
from harness.suite.folder import shipped_suite


def main() -> int:
    parser = argparse.ArgumentParser(description="Measure `mutate --save` on a bundle's sessions.")
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--seconds", default="600")
    parser.add_argument("--published", action="store_true", help="mutate the bundle's own code")
    options = parser.parse_args()
    bundle = read_bundle(options.bundle)

    with tempfile.TemporaryDirectory() as scratch:
        suite = Path(scratch, "suite")
        lay_out([bundle], suite, force=False)
        for part in () if options.published else ("corpus", "reference"):
            shutil.rmtree(suite / part)
            shutil.copytree(shipped_suite() / part / bundle.slug, suite / part / bundle.slug)
        env = {**os.environ, "XDG_CACHE_HOME": str(Path(scratch, "cache"))}

        def harness(command: str, *words: str) -> int:
            started = time.monotonic()
            words = (sys.executable, "-m", "harness", command, bundle.slug, *words)
            status = subprocess.run(words, cwd=suite, env=env).returncode
            seconds, load = time.monotonic() - started, os.getloadavg()[1]
            print(f"{command}: status {status} after {seconds:.0f} s, load {load:.1f}", flush=True)
            return status

        return harness("mutate", "--save", "--seconds", options.seconds) | harness("check")


if __name__ == "__main__":
    sys.exit(main())
