"""Seeded datasets, and calling an estimator on them."""
