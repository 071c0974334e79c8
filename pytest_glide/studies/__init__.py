"""Simulation studies: measuring methods for a paper, from our runs or from any table."""
