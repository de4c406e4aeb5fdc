"""Source text, its parser, the syntax tree and diagnostics."""
