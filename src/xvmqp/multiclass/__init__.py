"""Many classes from two-class machines: the split into tasks, and the decoding of their scores."""
