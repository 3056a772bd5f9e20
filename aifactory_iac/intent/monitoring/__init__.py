"""What Prometheus watches, how it asks, and when it raises an alert."""
