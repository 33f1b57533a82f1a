"""Chat models: the real client, the understudy and the scripted model."""
