"""The workflows: check, record and update. `harness` itself exports the public ones."""
