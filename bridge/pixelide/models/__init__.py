"""Data that every layer shares: actions, observations, messages and errors."""
