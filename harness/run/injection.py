"""Running code of ours inside a program's own Python, before the program starts.

The program keeps its usual command, and so its arguments, its `__main__` and its tracebacks.
"""

import os
from dataclasses import replace
from importlib import resources
from pathlib import Path

from harness.installation import import_environment
from harness.run.model import Job

# It leaves the path, the environment and `sys.modules` as they would have been without it.
_PRELUDE = """\
import os, sys
ours = sys.modules.pop("sitecustomize")
sys.path.remove(os.environ.pop("PYTHONPATH").partition(os.pathsep)[0])
os.environ.update({original!a})
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = ours
"""


def injected(job: Job, folder: Path, package: str, *arguments: object) -> Job:
    """Return a job whose Python first runs the package's `startup.py`, and calls `start` in it.

    The code is written to `folder` as `sitecustomize`, which `python -I` and `-E` do not load.
    """
    env = {**os.environ, **import_environment(), **job.implementation.env, **job.input.env}
    original = {name: env[name] for name in env.keys() & {"PYTHONPATH"}}
    startup = (resources.files(package) / "startup.py").read_text("utf-8")
    code = f"{_PRELUDE.format(original=original)}{startup}\nstart(*{arguments!a})\n"
    (folder / "sitecustomize.py").write_text(code, "utf-8")
    path = os.pathsep.join(filter(None, (str(folder), *original.values())))
    return replace(job, input=replace(job.input, env={**job.input.env, "PYTHONPATH": path}))
