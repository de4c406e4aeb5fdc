"""Watching a Python process from inside, be that a port or an engine of EML.

An instrument is sent into the process by the launcher in `run/shims`, uses the hooks here, and
only ever writes to its log.
"""
