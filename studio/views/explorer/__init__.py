"""The notebook widget that runs a team. `controller` does the work, and `panel` draws it."""
