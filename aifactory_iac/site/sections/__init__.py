"""The optional sections of a site file."""
