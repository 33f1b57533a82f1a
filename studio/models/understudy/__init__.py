"""The keyless stand-in for a model. Start with rules.py."""
