"""Measurements that the manual quotes. Run them from the top of the checkout."""
