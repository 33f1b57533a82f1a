"""`studio.evaluate`: running a team on a set of inputs, and scoring its answers by criteria."""
