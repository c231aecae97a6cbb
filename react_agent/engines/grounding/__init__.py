"""Whether a value has a source, and the check of an answer that rests on that."""
