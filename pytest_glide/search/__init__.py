"""Looking through a box of a scenario's fields for a setting at which a method fails."""

SEARCHING = ", searching "
"""In the cells of a search that ends as expected, it joins the scenario to the box."""
