"""Values that every other layer shares."""
