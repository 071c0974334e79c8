"""The kinds of claim about an error rate, one to a file."""
