"""Scenarios: what the data are, how labels are chosen, and what the truth is."""
