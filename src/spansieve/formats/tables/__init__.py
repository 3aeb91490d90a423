"""Files of rows: CoNLL, CSV, xlsx and Parquet."""
