"""Ways to draw a run or a team. The explorer can also start a run, and the other views only read."""
