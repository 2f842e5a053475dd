"""Sample sheets."""
