"""`explore`: the search for typed input on which a program's implementations go wrong."""
