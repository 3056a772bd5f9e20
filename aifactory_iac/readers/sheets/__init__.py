"""Vendors' lists of serial numbers, MACs and GUIDs, read before any device has a name."""
