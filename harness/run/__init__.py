"""Running an implementation on an input, in worker processes, to get a transcript."""
