"""What the pages that pixelide serves have in common."""
