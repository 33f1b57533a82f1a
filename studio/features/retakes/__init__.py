"""Retakes: playing a run again, and reusing what it has already paid for."""
