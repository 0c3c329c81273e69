"""Isolated places to run programs."""
