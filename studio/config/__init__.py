"""From YAML, `.env` and the Python beside them to a team of agents."""
