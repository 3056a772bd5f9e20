"""From a plan to files. Outputs format what the plan holds; they decide nothing."""
