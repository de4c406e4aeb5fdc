"""Tracing a program from inside its process: what each statement read and wrote, and its data."""
