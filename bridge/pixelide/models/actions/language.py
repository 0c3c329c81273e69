"""Navigating and refactoring code."""
