"""Postgres: finding or starting it, storing a run, and reading one back."""
