"""pixelide beside the usual stack. `python -m tests.bench` is its command."""
