"""The validation suite of the reference estimators."""
