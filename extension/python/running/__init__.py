"""Scripts behind the profile and SQL features."""
