"""Confidence sequences (Kilian, Cortinovis and Caron 2025, arXiv:2505.18000)."""
