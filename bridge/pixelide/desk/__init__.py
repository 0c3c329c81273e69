"""The screen, keyboard, pointer and browser."""
