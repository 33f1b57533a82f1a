"""Choosing an agent's chat model, calling it, and repairing its reply."""
