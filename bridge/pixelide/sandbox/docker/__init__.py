"""The Docker backend. docs/backends.md describes it."""
