"""The workspace's files and shell, with or without an IDE."""
