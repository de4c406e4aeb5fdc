"""Stands in for the generator of `fuzz`. Workers import it, so it is not in a test module."""


def generate(texts, *_):
    return texts
