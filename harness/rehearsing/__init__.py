"""Many runs, fast: worker processes that play on the terminal, or rehearse without one."""
