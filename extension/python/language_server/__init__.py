"""pixelide's Python language server. It runs inside the sandbox, on the IDE's own interpreter."""
