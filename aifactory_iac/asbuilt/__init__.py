"""The site as it was cabled, and how that differs from the plan."""
