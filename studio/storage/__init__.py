"""Postgres: finding or starting it, checkpoints, and the lock that gives a run one writer."""
