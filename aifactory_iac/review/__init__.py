"""Views of a plan for the people who review it."""
