"""What users call, with or without pytest."""
