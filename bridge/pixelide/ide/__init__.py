"""VS Code as a whole: starting it, waiting for it, and keeping it alive."""
