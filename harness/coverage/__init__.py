"""Which statements and branches of a program's EML its sessions run."""
