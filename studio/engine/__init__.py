"""One LangGraph loop that runs every agent. docs/architecture.md says in what order to read it."""
