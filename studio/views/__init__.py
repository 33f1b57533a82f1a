"""A run rebuilt from stored state, and the ways to draw it. Views only read."""
