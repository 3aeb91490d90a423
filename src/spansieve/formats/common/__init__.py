"""What all formats share: the input stream, the state of a read, marks, tags, sentences and output."""
