"""Which statements and branches of the EML and the Python ports the sessions run."""
