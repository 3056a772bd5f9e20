"""Read, diff and apply a device's intent. Drivers take plain data, and know nothing of plans."""
