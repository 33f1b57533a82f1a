"""What surrounds the core: checking a request, locking its run, and storing how its turn ended."""
