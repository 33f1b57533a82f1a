"""`must_call`: the calls that an agent has to make before it answers, and their order."""
