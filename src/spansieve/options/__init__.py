"""What users can set. Each option is declared once, for flags, keywords and TOML files."""
