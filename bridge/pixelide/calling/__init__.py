"""Calling models, for agents and for judges."""
