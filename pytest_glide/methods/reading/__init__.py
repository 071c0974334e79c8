"""The one place where numbers are read from what a method returns."""
