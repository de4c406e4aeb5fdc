"""`explain`: from a failing case to the source lines behind it."""
