"""Programs, cases, `conformance.toml` and bundles. Nothing here runs any of their code."""
