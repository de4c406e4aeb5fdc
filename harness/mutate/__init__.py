"""`mutate`: small changes to a program, and which of them no session kills."""
