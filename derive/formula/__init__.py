"""Text to the frozen, parsed problem that every other layer takes."""
