"""Debugging, profiling and SQL."""
