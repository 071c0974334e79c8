"""A user's method: what it is called, what it is given, and how its result is read."""
