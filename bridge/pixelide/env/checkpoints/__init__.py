"""Taking an episode as it stands, and going back to it. docs/checkpoints.md describes what is kept."""
