"""Looking through a box of a scenario's fields for a setting at which a method fails."""
