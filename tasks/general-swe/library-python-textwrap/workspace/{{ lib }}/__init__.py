"""Modules of the standard library, kept here so that every machine runs the same ones."""
