"""The plan in the formats of other tools."""
