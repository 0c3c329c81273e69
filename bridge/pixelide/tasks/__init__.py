"""Task folders, and finding them by name."""
