"""Transcripts, recordings and checks, turned into verdicts. Bytes are compared, never text."""
