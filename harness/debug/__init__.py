"""From a failing case to its cause: `explain` and `shrink`."""
