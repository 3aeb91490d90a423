"""Word features."""
