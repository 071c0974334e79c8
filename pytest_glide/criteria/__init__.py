"""Verdicts on what was measured, and their causes."""
