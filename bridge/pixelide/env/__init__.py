"""The environment: an async core, and a Gymnasium face for it."""
