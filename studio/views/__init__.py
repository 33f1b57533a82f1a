"""Ways to draw a run or a team. Only the explorer runs one."""
