"""How much of its history a model is sent. The stored history stays whole."""
