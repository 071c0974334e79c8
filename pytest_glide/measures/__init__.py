"""What is measured in a cell, in memory that does not grow with the replications."""
