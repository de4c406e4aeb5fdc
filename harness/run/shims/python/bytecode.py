"""Python trusts a `.pyc` file by its source's time and size alone, so a suite's are not read."""

import os
import sys


def start(*folders: str) -> None:
    inside = tuple(each + os.sep for each in folders)
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    path_stats = loader.path_stats

    def unless_in_suite(self: object, path: str) -> object:
        if os.path.realpath(path).startswith(inside) and "-packages/" not in path:
            raise OSError("compile the source")  # The documented way for a loader to say that.
        return path_stats(self, path)

    loader.path_stats = unless_in_suite
