"""What the importers of repository benchmarks share."""
