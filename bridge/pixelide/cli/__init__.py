"""The `pixelide` command."""
