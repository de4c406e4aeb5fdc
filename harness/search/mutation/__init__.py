"""Small changes to a program's EML, and which of them no session notices."""
