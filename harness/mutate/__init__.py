"""Small changes to the EML or a Python port, and which of them no session notices."""
