"""From raw text to words, sentences, pieces, windows and batches."""
