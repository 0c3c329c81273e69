"""The stored record of an episode."""
