"""Text-only specialists, which bring their own loop."""
