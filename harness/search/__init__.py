"""How strong a proof is, and making it stronger: coverage, mutation, exploration and fuzzing."""
