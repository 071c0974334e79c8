"""How many labels a method needs."""
