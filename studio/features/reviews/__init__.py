"""`reviews`: judging a worker's report before its caller reads it, and sending it back if it misses."""
