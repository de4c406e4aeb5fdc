"""Making something smaller: one reducer, and `shrink`, which applies it to typed lines."""
