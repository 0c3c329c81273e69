"""A page for looking at traces."""
