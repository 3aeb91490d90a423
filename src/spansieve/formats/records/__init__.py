"""JSON files, and the shapes of records from JSON, tables or Python."""
