"""The websocket protocol's two ends."""
