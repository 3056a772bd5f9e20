"""What every other package may use. None of it knows a site."""
