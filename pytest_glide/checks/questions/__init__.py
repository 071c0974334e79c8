"""What a check asks of a method, and the kind of claim that makes it."""
