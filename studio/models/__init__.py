"""Chooses an agent's chat model, calls it, and repairs its reply."""
