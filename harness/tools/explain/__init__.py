"""From a differing byte to the line that printed it, and on to its likely causes."""
