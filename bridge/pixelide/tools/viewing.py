"""Previews and other ways to see."""
