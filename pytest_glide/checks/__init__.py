"""A check from its request to its cells."""
