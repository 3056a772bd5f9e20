"""Each device's wanted state, as plain data."""
