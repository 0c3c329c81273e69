"""The SDKs that reach models."""
